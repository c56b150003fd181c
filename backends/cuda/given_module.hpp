#pragma once

#include <span>
#include <string>

#include "program/launch.hpp"
#include "program/module.hpp"

// A module that the backend is handed, and did not lower itself.
namespace lockstep::cuda {

// Throws an Error if an argument or a buffer makes no sense.
void verify_arguments(const Module& module, std::span<const Buffer> buffers);

// Its CUDA text as the CPU can build it after host_builtins(), with an entry for each kernel that is
// launched.
std::string text_for_the_host(const Module& module);

}  // namespace lockstep::cuda
