#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// The linker's build ids of this program, and of the loaded libraries whose names hold one of `libraries`.
// Empty if any of them has none.
std::string build_ids(const std::vector<std::string_view>& libraries);

}  // namespace lockstep
