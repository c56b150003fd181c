#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace lockstep {

// Extents, outermost first. Elements are numbered with the last extent varying fastest.
using Shape = std::vector<std::uint64_t>;

inline constexpr unsigned kMostDimensions = 8;

std::uint64_t element_count(const Shape& shape);

// As NumPy writes it: (2, 3).
std::string shape_text(const Shape& shape);

// The shape that two have together, by NumPy's rules. Throws an Error if they have none.
Shape broadcast_shape(const Shape& a, const Shape& b);

// A single value is stored as one row of one element.
inline Shape at_least_1d(const Shape& shape) { return shape.empty() ? Shape{1} : shape; }

// Where an array's elements lie in a buffer, which other views may share. A *place* counts elements from the
// buffer's start.
struct TensorView {
  std::size_t buffer = 0;
  std::uint64_t offset = 0;  // the place of the first element
  Shape shape;
  std::vector<std::int64_t> strides;  // one for each extent; 0 and negative ones too

  [[nodiscard]] std::uint64_t count() const { return element_count(shape); }
  [[nodiscard]] std::uint64_t place(std::uint64_t element) const;
  [[nodiscard]] std::vector<std::uint64_t> places() const;  // of all elements, in order

  // The lowest place, which is negative in a view that starts before its buffer, and one past the highest.
  [[nodiscard]] std::int64_t begin() const;
  [[nodiscard]] std::uint64_t end() const;

  // Whether the elements follow each other in order, from any offset.
  [[nodiscard]] bool is_dense() const;
  // Whether two elements have one place.
  [[nodiscard]] bool overlaps_itself() const;

  // With strides of 0 where it is stretched. Throws an Error if it does not broadcast to that shape.
  [[nodiscard]] TensorView broadcast_to(const Shape& wider) const;

  bool operator==(const TensorView&) const = default;
};

TensorView dense_view(const Shape& shape, std::size_t buffer = 0);

}  // namespace lockstep
