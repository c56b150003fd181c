#pragma once

#include <memory>

#include "backends/backend.hpp"
#include "backends/cuda/modules.hpp"

namespace lockstep::cuda {

// Puts a launch's inputs on the device, runs the kernel to its end, and keeps the outputs there. Without a
// `digester` they cannot be digested.
std::unique_ptr<Results> launch_kernel(Device& device, const BuiltKernel& kernel, const Program& program,
                                       const Launch& launch, const BuiltKernel* digester);

}  // namespace lockstep::cuda
