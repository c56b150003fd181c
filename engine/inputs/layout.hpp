#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "program/launch.hpp"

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

  [[nodiscard]] View view(const Shape& shape) const;
  [[nodiscard]] bool broadcasts() const { return step == 0 || row_step == 0; }

  // "from 1, by -2"; empty for a dense array.
  [[nodiscard]] std::string describe() const;

  bool operator==(const Layout&) const = default;
};

}  // namespace lockstep
