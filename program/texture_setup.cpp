#include "program/texture_setup.hpp"

#include <algorithm>

namespace lockstep {

std::string name_of(Address mode) {
  return std::array{"wrap", "clamp", "mirror", "border"}.at(static_cast<std::size_t>(mode));
}

Shape shape_of_level(Shape shape, unsigned level) {
  for (std::uint64_t& extent : shape) extent = std::max<std::uint64_t>(extent >> level, 1);
  return shape;
}

std::uint64_t start_of_level(const Shape& shape, unsigned level) {
  std::uint64_t start = 0;
  for (unsigned below = 0; below < level; ++below) start += element_count(shape_of_level(shape, below));
  return start;
}

}  // namespace lockstep
