#pragma once

#include <optional>
#include <string>

#include "program/program.hpp"

namespace lockstep::cuda {

// The floats of 8 and 16 bits.
constexpr bool is_narrow(Type type) { return is_float(type) && size_of(type) < 4; }

// An operation in CUDA C++. In `pattern`, {a}, {b} and {c} are the operands, {R} is the result's type, and
// {W} is u32 or u64, whichever holds the operands. The result is cast to {R}.
struct Spelling {
  std::string pattern;
  int first_arch = 0;        // the oldest compute capability that has it
  bool device_only = false;  // whether the host backend lacks it
  bool can_trap = false;     // on a CPU, for undefined operands
};

// Throws NoResult, for what only libraries have. Code of our own in its place would test nothing of CUDA's.
[[noreturn]] void not_in_cuda();

// Throws NoResult if there is none. A packed one takes and gives pairs.
Spelling spelling_of(const Expr& node, bool packed = false);

// The part of that which takes or gives a float.
std::optional<Spelling> float_spelling(const Expr& node, bool packed);

}  // namespace lockstep::cuda
