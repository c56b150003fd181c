#pragma once

#include <cstdint>

#include "oracles/programs/answer.hpp"
#include "program/lines.hpp"

namespace lockstep {

// The right results of a launch that is too large to hold, a piece at a time. Each array's column has one
// period of its values, and then its very last value.
//
// It takes any element-wise program; and `sum`, `cumsum`, `amax` and `argmax` of integers that depend on
// arrays alone, whose sums must not overflow. The last two are for the whole, and `cumsum` is not for axis 0.
class PieceOracle {
 public:
  PieceOracle(const Trial& trial, const Dialect& dialect);

  // Any number of threads may call this.
  [[nodiscard]] Expected piece(std::uint64_t first, std::uint64_t count) const;

  // Those elements of an element-wise trial, as if they were its first.
  [[nodiscard]] Trial elements(std::uint64_t first, std::uint64_t count) const;

  // Of the statement's operand, not wrapped to its type.
  [[nodiscard]] Bits sum_before(std::uint64_t element) const;

 private:
  [[nodiscard]] Bits reduced(std::uint64_t line) const;

  const Trial& trial_;
  const Dialect& dialect_;
  std::uint64_t count_;
  Lines lines_;
  Column terms_;  // the statement's operand, laid out as an array's column is
  Column sums_;   // of the terms before each place in a period, and of the whole period
};

}  // namespace lockstep
