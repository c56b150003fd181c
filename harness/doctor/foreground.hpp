#pragma once

#include <string>
#include <vector>

#include "base/system/process.hpp"

namespace lockstep::doctor {

// Runs a user's program as a shell would: with this process's terminal, descriptors and signal settings, and
// for as long as it takes. `variables` are NAME=VALUE. Throws an Error if it cannot start.
Exit run_in_foreground(const std::vector<std::string>& command, const std::vector<std::string>& variables);

}  // namespace lockstep::doctor
