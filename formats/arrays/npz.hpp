#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// NumPy's file for several arrays: a ZIP archive of .npy files.
namespace lockstep {

inline constexpr std::uint64_t kLargestNpz = std::uint64_t{1} << 31U;  // bytes

// The bytes of one .npy file. `choose` gets the arrays' names, and returns one. Throws an Error.
std::string npz_member(std::string_view bytes,
                       const std::function<std::string(const std::vector<std::string>& names)>& choose);

}  // namespace lockstep
