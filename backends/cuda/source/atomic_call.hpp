#pragma once

#include <string>

#include "backends/cuda/source/writer.hpp"

namespace lockstep::cuda {

// Computes the operands of a statement that updates a table, and gives the call that updates `table` at the
// thread's place. The call's value is what it found there. Throws NoResult if CUDA has no such update.
std::string atomic_call(Writer& out, const Statement& statement, const Array& table);

}  // namespace lockstep::cuda
