#pragma once

#include <string>
#include <string_view>

namespace lockstep::cuda {

// The declarations of `helpers` that `user` needs, directly or through others, with their comments. A macro
// that declares things is expanded first. An #ifdef is settled if it asks for __CUDA_ARCH__ or a name of
// ours. It knows as much C++ as our preludes use, and keeps any declaration whose name it cannot tell.
std::string needed_part(std::string_view helpers, std::string_view user, bool is_device_code);

}  // namespace lockstep::cuda
