#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "oracles/statements/roots.hpp"

namespace lockstep {

// The right results of a launch that is too large to hold, a piece at a time. Each array's column has one
// period of its values, and then its very last value.
//
// It takes any element-wise program; and `sum`, `cumsum`, `amax` and `argmax` of integers that depend on
// arrays alone, whose sums must not overflow. The last two are for the whole, and `cumsum` is not for axis 0.
class PieceOracle {
 public:
  PieceOracle(const Question& question, const Dialect& dialect);

  // Any number of threads may call this.
  [[nodiscard]] Expected piece(std::uint64_t first, std::uint64_t count) const;

  // The program and the columns that stand for those elements of the launch, as if they were its first.
  [[nodiscard]] std::pair<Program, std::vector<Column>> elements(std::uint64_t first,
                                                                 std::uint64_t count) const;

  // Of a root's operand, not wrapped to its type.
  [[nodiscard]] Bits sum_before(std::uint64_t element) const;

 private:
  [[nodiscard]] Bits reduced(std::uint64_t line) const;

  Question question_;
  const Dialect& dialect_;
  std::uint64_t count_;
  Lines lines_;
  Column terms_;  // the root's operand, laid out as an array's column is
  Column sums_;   // of the terms before each place in a period, and of the whole period
};

}  // namespace lockstep
