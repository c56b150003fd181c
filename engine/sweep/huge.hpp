#pragma once

#include "engine/check/check.hpp"

namespace lockstep {

// Runs a trial that is too large to hold here, in one launch, and judges its one output in pieces. Its
// columns and its program are as a PieceOracle takes them. Returns the outcome for `count` results from
// `first` on.
Outcome expect_huge(Check& check, const Trial& trial, std::uint64_t first = 0, std::uint64_t count = 0);

// For an element-wise one. This takes as long as judging it does.
bool is_defined_throughout(const Check& check, const Trial& trial);

}  // namespace lockstep
