#include "program/tensor_view.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <numeric>

#include <fmt/format.h>

#include "base/error.hpp"

namespace lockstep {
namespace {

// The sum of the steps to the last element of each axis that runs in one direction.
std::int64_t reach(const TensorView& view, bool upward) {
  std::int64_t sum = 0;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if ((view.strides[axis] > 0) == upward)
      sum += static_cast<std::int64_t>(view.shape[axis] - 1) * view.strides[axis];
  }
  return sum;
}

// True of nearly every view: each stride steps over all that the shorter ones reach.
bool has_nested_axes(const TensorView& view) {
  std::multimap<std::uint64_t, std::uint64_t> extents;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1) extents.emplace(std::abs(view.strides[axis]), view.shape[axis]);
  }
  std::uint64_t reached = 0;
  for (const auto& [stride, extent] : extents) {
    if (stride <= reached) return false;
    reached += stride * (extent - 1);
  }
  return true;
}

}  // namespace

std::uint64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies<>());
}

std::string shape_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shape(b, a);
  Shape both = a;
  for (std::size_t back = 1; back <= b.size(); ++back) {
    std::uint64_t& extent = both[both.size() - back];
    const std::uint64_t other = b[b.size() - back];
    if (extent != other && extent != 1 && other != 1)
      throw Error("the shapes {} and {} do not broadcast together", shape_text(a), shape_text(b));
    if (extent == 1) extent = other;
  }
  return both;
}

std::uint64_t TensorView::place(std::uint64_t element) const {
  std::uint64_t at = offset;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    at += element % shape[axis] * static_cast<std::uint64_t>(strides[axis]);
    element /= shape[axis];
  }
  return at;
}

std::vector<std::uint64_t> TensorView::places() const {
  std::vector<std::uint64_t> all(count());
  const std::uint64_t width = shape.empty() ? 1 : shape.back();
  for (std::uint64_t i = 0, x = 0; i < all.size(); ++i, x = x + 1 == width ? 0 : x + 1)
    all[i] = x == 0 ? place(i) : all[i - 1] + static_cast<std::uint64_t>(strides.back());
  return all;
}

std::int64_t TensorView::begin() const {
  return static_cast<std::int64_t>(offset) + (count() == 0 ? 0 : reach(*this, false));
}

std::uint64_t TensorView::end() const {
  return count() == 0 ? offset : offset + static_cast<std::uint64_t>(reach(*this, true)) + 1;
}

bool TensorView::is_dense() const { return strides == dense_view(shape).strides; }

bool TensorView::overlaps_itself() const {
  if (count() == 0 || has_nested_axes(*this)) return false;
  if (count() > end() - static_cast<std::uint64_t>(begin())) return true;
  std::vector<std::uint64_t> all = places();
  std::ranges::sort(all);
  return std::ranges::adjacent_find(all) != all.end();
}

TensorView TensorView::broadcast_to(const Shape& wider) const {
  if (broadcast_shape(shape, wider) != wider)
    throw Error("the shape {} does not broadcast to {}", shape_text(shape), shape_text(wider));
  TensorView stretched{buffer, offset, wider, std::vector<std::int64_t>(wider.size())};
  for (std::size_t axis = 0, added = wider.size() - shape.size(); axis < shape.size(); ++axis) {
    if (shape[axis] == wider[added + axis]) stretched.strides[added + axis] = strides[axis];
  }
  return stretched;
}

TensorView dense_view(const Shape& shape, std::size_t buffer) {
  TensorView view{buffer, 0, shape, std::vector<std::int64_t>(shape.size(), 1)};
  for (std::size_t axis = shape.size(); axis-- > 1;)
    view.strides[axis - 1] = view.strides[axis] * static_cast<std::int64_t>(shape[axis]);
  return view;
}

}  // namespace lockstep
