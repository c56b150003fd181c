#pragma once

#include "backends/cuda/faults/faults.hpp"

// The tables that `faults` joins, each in a file of its name.
namespace lockstep::cuda {

std::span<const Fault> integer_faults();
std::span<const Fault> float_faults();
std::span<const Fault> memory_faults();
std::span<const Fault> statement_faults();
std::span<const Fault> binding_faults();
std::span<const Fault> runtime_faults();
std::span<const Fault> abi_faults();

}  // namespace lockstep::cuda
