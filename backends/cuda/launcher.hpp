#pragma once

#include <functional>
#include <memory>
#include <span>

#include "backends/backend.hpp"
#include "backends/cuda/modules.hpp"
#include "backends/cuda/source/lowered.hpp"

namespace lockstep::cuda {

// Gets the address of each of a launch's buffers, while the inputs are still on the device.
using InputReader = std::function<void(std::span<const Handle>)>;

// Puts a launch's inputs on the device, runs the program's kernels to their end, reads the inputs back, and
// keeps the outputs there. Without a `digester` they cannot be digested. A `reader` does the reading back
// itself.
std::unique_ptr<Results> launch_program(Device& device, const BuiltKernel& built,
                                        const LoweredProgram& lowered, const Program& program,
                                        const Launch& launch, const BuiltKernel* digester,
                                        const InputReader& reader = {});

}  // namespace lockstep::cuda
