#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "oracles/expressions/leeway.hpp"
#include "program/launch.hpp"
#include "program/program.hpp"

namespace lockstep {

// An input's or an output's values in element order, with an element's components side by side.
// A scalar has one value, and a generated input its first index; a literal and an index have none.
using Column = std::vector<Bits>;

// What the oracle met on the way to an element's results.
namespace mark {
inline constexpr std::uint8_t kUndefined = 1U << 0U;  // no value can be called wrong
inline constexpr std::uint8_t kSpecial = 1U << 1U;    // a NaN or infinite input
inline constexpr std::uint8_t kOverflow = 1U << 2U;
inline constexpr std::uint8_t kSubnormal = 1U << 3U;  // a subnormal input or result

// Alone, kUndefined says that the dialect promises nothing. With any of these, it is the oracle that cannot
// tell.
inline constexpr std::uint8_t kInexactInside = 1U << 4U;
inline constexpr std::uint8_t kOrderMatters = 1U << 5U;
inline constexpr std::uint8_t kNoBound = 1U << 6U;
inline constexpr std::uint8_t kCutOff = 1U << 7U;
inline constexpr std::uint8_t kReasons = kInexactInside | kOrderMatters | kNoBound | kCutOff;

constexpr std::uint8_t unjudged(std::uint8_t reason) { return kUndefined | reason; }
constexpr bool is_unjudged(std::uint8_t marks) { return (marks & kReasons) != 0; }

// Those that one value gives its element.
std::uint8_t of_value(Type type, Bits bits, bool is_input);

// What a rule that leaves a result open gives it.
std::uint8_t of_rule(const DialectRule& rule);
}  // namespace mark

// What else a dialect accepts for one output's values.
struct Latitude {
  std::vector<Leeway> leeways;  // one for each value; none if only the right one will do
  // A value's number and another right result, as with a flushed operand or a fused product. They are in
  // order.
  std::vector<std::pair<std::uint64_t, Leeway>> others;
  bool is_bounded = false;
  bool flushes_result = false;

  void sort();
};

struct Expected {
  std::vector<Column> outputs;
  std::vector<Latitude> latitudes;  // one for each output
  // One for each element. Undefined behaviour in one output can spoil the others, so they share their marks.
  std::vector<std::uint8_t> marks;
  bool is_safe = true;  // of a root: whether it may be launched at all
};

struct Effort {
  unsigned threads = 1;
  bool by_mpfr = false;  // whether to leave out the fast path for floats
  bool needs_one_answer =
      false;  // whether an element that has several right results is to count as undefined
};

// The right results of an element-wise program for `count` elements, given a column for each of the program's
// inputs.
Expected evaluate(const Program& program, const std::vector<Column>& inputs, std::uint64_t count,
                  const Dialect& dialect, Effort effort = {});

// An input's stored value at one element, whatever its form.
Bits input_value(const Input& input, const Column& column, std::uint64_t element, unsigned component);

}  // namespace lockstep
