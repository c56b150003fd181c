#pragma once

#include <span>
#include <vector>

#include "backends/cuda/source/lowering.hpp"

namespace lockstep::cuda {

// An array, and an expression for each component of its elements.
struct Assignment {
  Array array;
  std::span<const Expr> components;
};

// One kernel that computes arrays of one shape, each element by itself. Its arrays may have routes.
void write_map(Lowering& lowering, std::vector<Assignment> assignments);

}  // namespace lockstep::cuda
