#pragma once

#include "backends/cuda/cuda_backend.hpp"
#include "backends/standalone.hpp"

namespace lockstep::cuda {

// A .cu that holds the kernel as text, compiles it as the target does, and repeats the launch through the
// driver, or for `host` on the CPU. Throws NoResult if there can be none.
Standalone write_standalone(const Target& target, const Program& program, const Launch& launch,
                            const ReproducerSpec& spec);

}  // namespace lockstep::cuda
