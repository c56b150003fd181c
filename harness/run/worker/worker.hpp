#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lockstep {

// If `words` make this process a supervisor's child, does that work and returns the exit status.
// Only such children ever load a driver or run a kernel.
std::optional<int> serve_supervisor(const std::vector<std::string>& words);

}  // namespace lockstep
