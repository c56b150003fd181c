#pragma once

#include <string_view>

#include "oracles/program/operation.hpp"

namespace lockstep::cuda {

// An operation in CUDA C++. In `pattern`, {a}, {b} and {c} are the operands, {R} is the result's type, and
// {W} is u32 or u64, whichever holds the operands. The result is cast to {R}.
struct Spelling {
  std::string_view name;
  std::string_view pattern;
  int first_arch = 0;  // the oldest compute capability that has it
};

// Throws NoResult if there is none.
const Spelling& spelling_of(const Operation& operation);

}  // namespace lockstep::cuda
