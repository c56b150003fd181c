#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "oracles/expressions/accepted.hpp"

namespace lockstep {

// A mismatch takes the first class that fits.
enum class MismatchClass : std::uint8_t { Infinity, Special, Overflow, ZeroSign, Subnormal, Finite };

inline constexpr std::size_t kClasses = 6;
using ClassSet = std::bitset<kClasses>;

std::vector<std::string> class_names();
std::string name_of(MismatchClass kind);

MismatchClass classify(Type type, Marks marks, Bits expected, Bits actual);

struct Mismatch {
  std::size_t output = 0;
  std::uint64_t element = 0;
  unsigned component = 0;
  Bits expected = 0;
  Bits actual = 0;
  MismatchClass kind = MismatchClass::Finite;
};

// Counts are of output values. `mismatched` is a part of `judged`; `allowed` and `unjudged` are not.
struct Tally {
  std::uint64_t judged = 0;
  std::uint64_t allowed = 0;  // the dialect leaves them undefined
  std::uint64_t mismatched = 0;
  std::array<std::uint64_t, kClasses> by_class{};  // the parts of `mismatched`
  std::uint64_t unjudged = 0;                      // the oracle cannot tell whether they are right

  void add_mismatch(MismatchClass kind) {
    ++mismatched;
    ++by_class.at(static_cast<std::size_t>(kind));
  }

  // For values of an element that has mark::kUndefined.
  void add_open(Marks marks, std::uint64_t values) {
    (mark::is_unjudged(marks) ? unjudged : allowed) += values;
  }

  Tally& operator+=(const Tally& other);
};

// The largest error in ULP among results that have a bound, and the first element to have it.
struct WorstError {
  double ulp = -1;  // below 0 if there was none
  std::uint64_t element = 0;

  void consider(const WorstError& other) {
    if (other.ulp > ulp || (other.ulp == ulp && other.element < element)) *this = other;
  }
};

inline constexpr std::size_t kMismatchesKept = 16;

struct Verdict {
  Tally tally;
  WorstError worst;
  std::vector<Mismatch> mismatches;  // the first few
};

// `actual` has the layout of `expected.outputs`. The verdict keeps that many mismatches, and counts all.
Verdict judge(const Expected& expected, const std::vector<Column>& actual,
              std::size_t kept = kMismatchesKept);

}  // namespace lockstep
