#include "images/generate.hpp"

#include <bit>
#include <cstddef>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "images/levels.hpp"

namespace lockstep {
namespace {

template <class PixelAt>
Picture paint(std::uint32_t width, std::uint32_t height, PixelAt pixel_at) {
  Picture picture{.width = width, .height = height};
  picture.pixels.resize(std::size_t{width} * height);
  for (std::size_t i = 0; i < picture.pixels.size(); ++i) picture.pixels[i] = pixel_at(i);
  return picture;
}

}  // namespace

Picture noise_picture(std::uint32_t width, std::uint32_t height, std::uint64_t seed) {
  return paint(width, height, [seed](std::size_t i) { return std::bit_cast<Pixel>(random_bits(seed, i)); });
}

Picture gradient_picture(std::uint32_t width, std::uint32_t height) {
  return paint(width, height, [=](std::size_t i) {
    // Unequal offsets keep the channels apart even in a picture of one pixel.
    const std::uint16_t across = level((3 * (i % width)) + 1, std::uint64_t{3} * width);
    const std::uint16_t down = level((3 * (i / width)) + 2, std::uint64_t{3} * height);
    const auto blue = static_cast<std::uint16_t>(kFullLevel - ((across + down) / 2));
    const auto alpha = static_cast<std::uint16_t>(kFullLevel - (across / 8) - (down / 4));
    return Pixel{across, down, blue, alpha};
  });
}

Picture ramp_picture(unsigned bits, std::uint32_t width) {
  if (bits < 1 || bits > 16) throw Error("a ramp has 1 to 16 bits, not {}", bits);
  if (width == 0) throw Error("a ramp is at least one pixel wide");
  const std::uint32_t largest = (1U << bits) - 1;
  const auto wrapped = [largest](std::size_t code) { return level(code & largest, largest); };
  return paint(width, (largest / width) + 1, [&](std::size_t i) {
    // Any odd step visits every code.
    return Pixel{wrapped(i), wrapped(~i), wrapped((i * 0x9e37) + 1), wrapped(i + (largest / 2) + 1)};
  });
}

Picture primaries_picture() {
  return {
      .width = 3,
      .height = 3,
      .pixels = {pixel_from_bytes(255, 255, 0), pixel_from_bytes(255, 0, 255), pixel_from_bytes(0, 255, 255),
                 pixel_from_bytes(128, 128, 0), pixel_from_bytes(128, 0, 128), pixel_from_bytes(0, 128, 128),
                 pixel_from_bytes(255, 0, 0), pixel_from_bytes(0, 255, 0), pixel_from_bytes(0, 0, 255)}};
}

}  // namespace lockstep
