#pragma once

#include <functional>
#include <memory>
#include <span>

#include "backends/backend.hpp"
#include "backends/cuda/modules.hpp"

namespace lockstep::cuda {

// Gets the argument that was passed for each input, while the inputs are still on the device.
using InputReader = std::function<void(std::span<const KernelArgument>)>;

// Puts a launch's inputs on the device, runs the kernel to its end, reads the inputs back, and keeps the
// outputs there. Without a `digester` they cannot be digested. A `reader` does the reading back itself.
std::unique_ptr<Results> launch_kernel(Device& device, const BuiltKernel& kernel, const Program& program,
                                       const Launch& launch, const BuiltKernel* digester,
                                       const InputReader& reader = {});

}  // namespace lockstep::cuda
