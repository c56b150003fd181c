#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {

// Which values of a case are wrong, and their bits. Users store these, so the arithmetic must never change.
class Fingerprint {
 public:
  // Value number `at` of an output of a launch. The order of the calls does not matter.
  void add(std::uint64_t launch, std::size_t output, std::uint64_t at, Type type, Bits actual) {
    const Bits bits = is_float(type) && is_nan(type, actual) ? format_of(type).nan : actual;
    add(random_bits(random_bits(random_bits(launch, output), at), bits));
  }

  // An error, in the place of that launch.
  void add_error(std::uint64_t launch) { add(random_bits(~launch, count_)); }

  Fingerprint& operator+=(const Fingerprint& other) {
    count_ += other.count_;
    sum_ += other.sum_;
    return *this;
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }

  // The count and a digest, as in 17:9f3a61c2d04b.
  [[nodiscard]] std::string text() const {
    return count_ == 0 ? std::string(kNothingWrong) : fmt::format("{}:{:012x}", count_, sum_ >> 16U);
  }

  static constexpr std::string_view kNothingWrong = "0";
  // In the place of the digest, if it differs from run to run on the same inputs. The count is the largest.
  static constexpr std::string_view kVaries = "varies";

 private:
  void add(std::uint64_t hash) {
    ++count_;
    sum_ += hash;
  }

  std::uint64_t count_ = 0;
  std::uint64_t sum_ = 0;
};

inline std::uint64_t count_in(const std::string& fingerprint) {
  return std::strtoull(fingerprint.c_str(), nullptr, 10);
}

inline bool varies(const std::string& fingerprint) { return fingerprint.ends_with(Fingerprint::kVaries); }

inline std::string varying_fingerprint(std::uint64_t most) {
  return fmt::format("{}:{}", most, Fingerprint::kVaries);
}

}  // namespace lockstep
