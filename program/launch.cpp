#include "program/launch.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace lockstep {

std::uint64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies<>());
}

std::uint64_t View::place(const Shape& shape, std::uint64_t element) const {
  std::uint64_t at = offset;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    at += element % shape[axis] * static_cast<std::uint64_t>(strides[axis]);
    element /= shape[axis];
  }
  return at;
}

std::uint64_t View::end(const Shape& shape) const {
  if (element_count(shape) == 0) return offset;
  std::uint64_t highest = offset;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    highest += (shape[axis] - 1) * static_cast<std::uint64_t>(std::max<std::int64_t>(strides[axis], 0));
  return highest + 1;
}

bool View::is_dense(const Shape& shape) const { return strides == dense_view(shape).strides; }

Shape Table::shape_of_level(unsigned level) const {
  Shape smaller = shape;
  for (std::uint64_t& extent : smaller) extent = std::max<std::uint64_t>(extent >> level, 1);
  return smaller;
}

std::uint64_t Table::start_of_level(unsigned level) const {
  std::uint64_t start = 0;
  for (unsigned below = 0; below < level; ++below) start += element_count(shape_of_level(below));
  return start;
}

View dense_view(const Shape& shape) {
  View view{.strides = std::vector<std::int64_t>(shape.size(), 1)};
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    view.strides[axis - 1] = view.strides[axis] * static_cast<std::int64_t>(shape[axis]);
  }
  return view;
}

}  // namespace lockstep
