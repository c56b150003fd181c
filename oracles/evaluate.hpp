#pragma once

#include <cstdint>
#include <vector>

#include "oracles/dialect.hpp"
#include "oracles/program/launch.hpp"
#include "oracles/program/program.hpp"

namespace lockstep {

// An input's or an output's values in element order, with an element's components side by side.
// A scalar has one value; a literal and an index have none.
using Column = std::vector<Bits>;

// What the oracle met on the way to an element's results.
namespace mark {
inline constexpr std::uint8_t kUndefined = 1U << 0U;  // the dialect promises nothing
inline constexpr std::uint8_t kSpecial = 1U << 1U;    // a NaN or infinite input
inline constexpr std::uint8_t kOverflow = 1U << 2U;
inline constexpr std::uint8_t kSubnormal = 1U << 3U;  // a subnormal input or result
}  // namespace mark

struct Expected {
  std::vector<Column> outputs;
  // One for each element. Undefined behaviour in one output can spoil the others, so they share their marks.
  std::vector<std::uint8_t> marks;
};

// The right results for `count` elements, given a column for each of the program's inputs.
Expected evaluate(const Program& program, const std::vector<Column>& inputs, std::uint64_t count,
                  const Dialect& dialect, unsigned threads = 1);

// An input's stored value at one element, whatever its form.
Bits input_value(const Input& input, const Column& column, std::uint64_t element, unsigned component);

}  // namespace lockstep
