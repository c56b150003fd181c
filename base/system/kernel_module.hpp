#pragma once

#include <string>
#include <string_view>

namespace lockstep {

// Of NVIDIA's, such as "580.95.05". Empty if this machine does not show one.
std::string kernel_module_version();

// The version in the text of /proc/driver/nvidia/version, or empty.
std::string module_version_in(std::string_view text);

bool is_dotted_number(std::string_view word);

}  // namespace lockstep
