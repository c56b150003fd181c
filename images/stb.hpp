#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace lockstep {

// The RGBA bytes that stb makes of a JPEG file. The memory that it works in starts out full of `poison`.
std::vector<std::uint8_t> stb_decode_jpeg(std::string_view file, std::uint8_t poison);

}  // namespace lockstep
