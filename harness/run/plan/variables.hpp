#pragma once

#include <string>
#include <vector>

#include "harness/run/plan/plan.hpp"

namespace lockstep {

// Globs for the environment variables that may change a target's results.
std::vector<std::string> variables_of(const Plan& plan);

}  // namespace lockstep
