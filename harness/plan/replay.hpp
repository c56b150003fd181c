#pragma once

#include <string>

#include "backends/cuda/cuda_backend.hpp"
#include "harness/options.hpp"

namespace lockstep {

// A shell command that runs one case as this run did, from any folder, and leaves this run's report alone.
std::string replay_command(const std::string& id, const cuda::Target& target, const Options& options);

}  // namespace lockstep
