#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace lockstep {

// Red, green, blue and alpha, each from 0 to 65535. An 8-bit level v is v * 257, so its top byte is v.
using Pixel = std::array<std::uint16_t, 4>;

struct Picture {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::vector<Pixel> pixels;  // row by row, from the top

  bool operator==(const Picture&) const = default;
};

}  // namespace lockstep
