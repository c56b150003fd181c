#include "suites/channels/format.hpp"

namespace lockstep {

std::span<const PixelFormat> pixel_formats() {
  enum : std::uint8_t { R, G, B, A };
  static const std::vector<PixelFormat> formats{
      {"rgba8888", {{R, 0, 8}, {G, 8, 8}, {B, 16, 8}, {A, 24, 8}}},
      {"bgra8888", {{B, 0, 8}, {G, 8, 8}, {R, 16, 8}, {A, 24, 8}}},
      {"argb8888", {{A, 0, 8}, {R, 8, 8}, {G, 16, 8}, {B, 24, 8}}},
      {"rgb888", {{R, 0, 8}, {G, 8, 8}, {B, 16, 8}}},
      {"rgb565", {{B, 0, 5}, {G, 5, 6}, {R, 11, 5}}},
      {"rgba1010102", {{R, 0, 10}, {G, 10, 10}, {B, 20, 10}, {A, 30, 2}}},
      {"rgba16", {{R, 0, 16}, {G, 16, 16}, {B, 32, 16}, {A, 48, 16}}},
  };
  return formats;
}

}  // namespace lockstep
