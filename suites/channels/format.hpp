#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "images/picture.hpp"
#include "program/type.hpp"

namespace lockstep {

// One channel's bits in a packed pixel.
struct Field {
  unsigned channel;  // its place in a Pixel
  unsigned shift;
  unsigned bits;

  [[nodiscard]] Bits largest() const { return low_bits(bits); }
  [[nodiscard]] Bits code_in(const Pixel& pixel) const { return Bits{pixel.at(channel)} >> (16 - bits); }
};

struct PixelFormat {
  std::string_view name;
  std::vector<Field> fields;  // from the low bits up, which is also the order of bytes in memory

  [[nodiscard]] unsigned bytes() const { return (fields.back().shift + fields.back().bits) / 8; }

  // Whether a pixel is one integer, and whether each channel is.
  [[nodiscard]] bool has_word() const { return bytes() != 3; }
  [[nodiscard]] bool has_lanes() const { return fields[0].bits % 8 == 0; }
};

std::span<const PixelFormat> pixel_formats();

}  // namespace lockstep
