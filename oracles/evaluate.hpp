#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "oracles/leeway.hpp"
#include "oracles/program/launch.hpp"
#include "oracles/program/program.hpp"

namespace lockstep {

// An input's or an output's values in element order, with an element's components side by side.
// A scalar has one value, and a generated input its first index; a literal and an index have none.
using Column = std::vector<Bits>;

// What the oracle met on the way to an element's results.
namespace mark {
inline constexpr std::uint8_t kUndefined = 1U << 0U;  // the dialect promises nothing
inline constexpr std::uint8_t kSpecial = 1U << 1U;    // a NaN or infinite input
inline constexpr std::uint8_t kOverflow = 1U << 2U;
inline constexpr std::uint8_t kSubnormal = 1U << 3U;  // a subnormal input or result

// Those that one value gives its element.
std::uint8_t of_value(Type type, Bits bits, bool is_input);
}  // namespace mark

// What else a dialect accepts for one output's values.
struct Latitude {
  std::vector<Leeway> leeways;  // one for each value; none if only the right one will do
  // With subnormal operands taken for zeros: a value's number, and another right result. They are in order.
  std::vector<std::pair<std::uint64_t, Leeway>> flushed;
  bool is_bounded = false;
  bool flushes_result = false;
};

struct Expected {
  std::vector<Column> outputs;
  std::vector<Latitude> latitudes;  // one for each output
  // One for each element. Undefined behaviour in one output can spoil the others, so they share their marks.
  std::vector<std::uint8_t> marks;
};

struct Effort {
  unsigned threads = 1;
  bool by_mpfr = false;  // whether to leave out the fast path for floats
};

// The right results for `count` elements, given a column for each of the program's inputs.
Expected evaluate(const Program& program, const std::vector<Column>& inputs, std::uint64_t count,
                  const Dialect& dialect, Effort effort = {});

// An input's stored value at one element, whatever its form.
Bits input_value(const Input& input, const Column& column, std::uint64_t element, unsigned component);

}  // namespace lockstep
