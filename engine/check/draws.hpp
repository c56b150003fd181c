#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "base/digest.hpp"

namespace lockstep {

// Draw number `n` of a case.
inline std::uint64_t random_of(const std::string& id, std::uint64_t seed, std::uint64_t n) {
  return random_bits(hash64(id, seed), n);
}

// A case's random numbers. Users' expectation files pin what follows from them, so their order must never
// change.
class Draws {
 public:
  Draws(std::string id, std::uint64_t seed) : id_(std::move(id)), seed_(seed) {}

  std::uint64_t next() {
    are_inputs_fixed_ = false;
    return random_of(id_, seed_, count_++);
  }

  // Inputs are the same under every seed from here until the next draw.
  void start_steps() { are_inputs_fixed_ = true; }

  [[nodiscard]] bool are_inputs_fixed() const { return are_inputs_fixed_; }
  [[nodiscard]] bool has_drawn() const { return count_ != 0; }

 private:
  std::string id_;
  std::uint64_t seed_;
  std::uint64_t count_ = 0;
  bool are_inputs_fixed_ = true;
};

}  // namespace lockstep
