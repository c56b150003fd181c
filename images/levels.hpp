#pragma once

#include <cstdint>

#include "images/picture.hpp"

namespace lockstep {

constexpr std::uint16_t kFullLevel = 65535;

// The level nearest to `code` out of `largest`. If `largest` is n ones, the level's top n bits are `code`.
constexpr std::uint16_t level(std::uint64_t code, std::uint64_t largest) {
  return static_cast<std::uint16_t>(((code * kFullLevel) + (largest / 2)) / largest);
}

constexpr Pixel pixel_from_bytes(std::uint8_t red, std::uint8_t green, std::uint8_t blue,
                                 std::uint8_t alpha = 255) {
  return {level(red, 255), level(green, 255), level(blue, 255), level(alpha, 255)};
}

}  // namespace lockstep
