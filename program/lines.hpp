#pragma once

#include <cstdint>
#include <optional>

#include "program/program.hpp"
#include "program/tensor_view.hpp"

namespace lockstep {

// How a reduction or a scan divides a shape into lines, which are numbered as a reduction's results are.
struct Lines {
  std::uint64_t count = 1;
  std::uint64_t length = 0;
  std::uint64_t step = 1;  // from one element's number to that of the next in its line

  // The number of a line's first element.
  [[nodiscard]] std::uint64_t start(std::uint64_t line) const {
    return (line / step * length * step) + (line % step);
  }
};

// Counted from the first dimension, though the option may count from the last. Without one, all elements are
// one line. Throws an Error if there is no such dimension.
std::optional<std::size_t> axis_of(const Statement& statement, std::size_t rank);

Lines lines_of(const Statement& statement, const Shape& shape);

// Whether a scan leaves each element out of its own result.
bool is_exclusive(const Operation& scan);

}  // namespace lockstep
