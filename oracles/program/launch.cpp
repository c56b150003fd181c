#include "oracles/program/launch.hpp"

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

View dense_view(const Shape& shape) {
  View view{.strides = std::vector<std::int64_t>(shape.size(), 1)};
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    view.strides[axis - 1] = view.strides[axis] * static_cast<std::int64_t>(shape[axis]);
  }
  return view;
}

}  // namespace lockstep
