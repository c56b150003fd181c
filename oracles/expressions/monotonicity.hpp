#pragma once

#include <cstdint>
#include <span>

#include "oracles/values/value_range.hpp"
#include "program/program.hpp"

namespace lockstep {

// How an operation's results lie between those at the corners of its operands' intervals, if these are cut at
// zero.
enum class Monotonicity : std::uint8_t {
  Unknown,    // as is that of any operation that monotonicity.cpp does not name
  Monotonic,  // in each operand
  Stepwise,   // likewise, but not continuous
  Sinusoidal,
};

Monotonicity monotonicity_of(const Expr& node, std::span<const ValueRange> operands);

}  // namespace lockstep
