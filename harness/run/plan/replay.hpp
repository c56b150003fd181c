#pragma once

#include <string>

#include "harness/run/plan/plan.hpp"

namespace lockstep {

// A shell command that runs one case as this run did, from any folder, and leaves this run's report alone.
std::string replay_command(const std::string& id, const Plan& plan, const Options& options);

// Its options that choose the target and the inputs, each after a space.
std::string replay_options(const Plan& plan, const Options& options);

}  // namespace lockstep
