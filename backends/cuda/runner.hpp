#pragma once

#include <span>

#include "backends/cuda/modules.hpp"
#include "program/module.hpp"

namespace lockstep::cuda {

// Runs a module's launches to their end. `loaded` is its text on the device. `buffers` has the address of
// each of the caller's buffers, and `textures` the object of each input that is a texture or a surface.
void run_launches(Device& device, const BuiltKernel& loaded, const Module& module,
                  std::span<const Handle> buffers, std::span<const Handle> textures = {});

}  // namespace lockstep::cuda
