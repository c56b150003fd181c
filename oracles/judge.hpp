#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "oracles/evaluate.hpp"

namespace lockstep {

// A mismatch takes the first class that fits.
enum class MismatchClass : std::uint8_t { Special, Overflow, ZeroSign, Subnormal, Finite };

std::string name_of(MismatchClass kind);

// Whether two values are the same: all NaNs are alike, and zeros have signs.
bool same_value(Type type, Bits a, Bits b);

struct Mismatch {
  std::size_t output = 0;
  std::uint64_t element = 0;
  unsigned component = 0;
  Bits expected = 0;
  Bits actual = 0;
  MismatchClass kind = MismatchClass::Finite;
};

// Counts are of output values. `mismatched` is a part of `judged`, and `allowed` is not.
struct Tally {
  std::uint64_t judged = 0;
  std::uint64_t allowed = 0;
  std::uint64_t mismatched = 0;

  Tally& operator+=(const Tally& other);
};

inline constexpr std::size_t kMismatchesKept = 16;

struct Verdict {
  Tally tally;
  std::vector<Mismatch> mismatches;  // the first kMismatchesKept
};

// `actual` has the layout of `expected.outputs`.
Verdict judge(const Program& program, const Expected& expected, const std::vector<Column>& actual);

}  // namespace lockstep
