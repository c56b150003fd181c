#include "images/difference.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "images/levels.hpp"

namespace lockstep {
namespace {

constexpr Pixel kOrange = pixel_from_bytes(255, 128, 0);
constexpr Pixel kViolet = pixel_from_bytes(160, 64, 255);

Pixel dim_grey(const Pixel& pixel) {
  const auto grey = static_cast<std::uint8_t>((pixel[0] + pixel[1] + pixel[2]) / (3 * 257 * 4));
  return pixel_from_bytes(grey, grey, grey);
}

Pixel mark(const Pixel& expected, const Pixel& actual) {
  if (expected == actual) return dim_grey(expected);
  const bool red = expected[0] != actual[0];
  const bool green = expected[1] != actual[1];
  const bool blue = expected[2] != actual[2];
  const bool alpha = expected[3] != actual[3];
  // Paling would leave the first of these grey and the second white.
  if (!red && !green && !blue) return kOrange;
  if (red && green && blue && alpha) return kViolet;
  const std::uint8_t unlit = alpha ? 160 : 0;
  return pixel_from_bytes(red ? 255 : unlit, green ? 255 : unlit, blue ? 255 : unlit);
}

}  // namespace

Picture difference(const Picture& expected, const Picture& actual) {
  if (expected.width != actual.width || expected.height != actual.height ||
      expected.pixels.size() != actual.pixels.size()) {
    throw Error("cannot compare a picture of {}x{} with one of {}x{}", expected.width, expected.height,
                actual.width, actual.height);
  }
  Picture marks = expected;
  std::ranges::transform(expected.pixels, actual.pixels, marks.pixels.begin(), mark);
  return marks;
}

}  // namespace lockstep
