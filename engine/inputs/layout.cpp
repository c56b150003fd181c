#include "engine/inputs/layout.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "base/text.hpp"

namespace lockstep {

View Layout::view(const Shape& shape) const {
  View view{padding.offset, {step}};
  if (shape.size() == 2) {
    view.strides = {row_step, step};
    const std::size_t inner = is_transposed ? 0 : 1;
    const std::uint64_t length = shape[inner] * static_cast<std::uint64_t>(std::abs(view.strides[inner]));
    view.strides[1 - inner] *= static_cast<std::int64_t>(std::max<std::uint64_t>(length, 1) + padding.row);
  } else if (shape.size() > 2) {
    view.strides = dense_view(shape).strides;
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (view.strides[axis] < 0 && shape[axis] != 0)
      view.offset += (shape[axis] - 1) * static_cast<std::uint64_t>(-view.strides[axis]);
  }
  return view;
}

std::string Layout::describe() const {
  std::vector<std::string> parts;
  if (padding.offset != 0) parts.push_back(fmt::format("starts {} in", padding.offset));
  if (padding.row != 0) parts.push_back(fmt::format("rows padded by {}", padding.row));
  if (step != 1) parts.push_back(fmt::format("step {}", step));
  if (row_step != 1) parts.push_back(fmt::format("row step {}", row_step));
  if (is_transposed) parts.emplace_back("transposed");
  return join(parts, ", ");
}

}  // namespace lockstep
