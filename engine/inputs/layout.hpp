#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "program/trial.hpp"

namespace lockstep {

// Unused elements in an array.
struct Padding {
  std::uint64_t offset = 0;  // before the first element
  std::uint64_t row = 0;     // after each row

  bool operator==(const Padding&) const = default;
};

// How an array lies in memory, whatever its shape.
struct Layout {
  Padding padding;
  std::int64_t step = 1;      // along a row: below 0 reverses it, and 0 broadcasts its first element
  std::int64_t row_step = 1;  // likewise, from row to row
  bool is_transposed = false;

  [[nodiscard]] TensorView view(const Shape& shape, std::size_t buffer = 0) const;

  bool operator==(const Layout&) const = default;
};

// Gives a trial's first inputs, and then its outputs, those layouts, which are under test. The column of an
// input that is broadcast must repeat its values likewise.
Trial with_layouts(Trial trial, std::span<const Layout> layouts);

// Gives all its arrays that padding, which an adapter may leave out.
Trial with_padding(Trial trial, const Padding& padding);

}  // namespace lockstep
