#pragma once

#include <cstdint>
#include <string>

#include "oracles/expressions/dialect.hpp"

namespace lockstep {

// What the oracle met on the way to an element's results.
using Marks = std::uint16_t;

namespace mark {
inline constexpr Marks kUndefined = 1U << 0U;  // no value can be called wrong
inline constexpr Marks kSpecial = 1U << 1U;    // a NaN or infinite input
inline constexpr Marks kOverflow = 1U << 2U;
inline constexpr Marks kSubnormal = 1U << 3U;  // a subnormal input or result

// Why there is no single right result. Alone, such a reason says that an interval is accepted. With
// kUndefined it says that the oracle found none, and so does not judge. kUndefined alone says that the
// dialect promises nothing.
inline constexpr Marks kInexactInside = 1U << 4U;
inline constexpr Marks kOrderMatters = 1U << 5U;
inline constexpr Marks kNoBound = 1U << 6U;
inline constexpr Marks kCutOff = 1U << 7U;
inline constexpr Marks kReasons = kInexactInside | kOrderMatters | kNoBound | kCutOff;

// An operation on the way may be at a step, as floor is at 2, so a narrow interval need not stay narrow.
inline constexpr Marks kJumps = 1U << 8U;

constexpr Marks unjudged(Marks reason) { return kUndefined | reason; }
constexpr bool is_open(Marks marks) { return (marks & kUndefined) != 0; }
constexpr bool is_unjudged(Marks marks) { return is_open(marks) && (marks & kReasons) != 0; }

// Those that one value gives its element.
Marks of_value(Type type, Bits bits, bool is_input);

// What a rule that leaves a result open gives it.
Marks of_rule(const DialectRule& rule);
}  // namespace mark

// The reasons among these marks, in words that follow "since"; empty if there is none.
std::string why_unjudged(Marks marks);

}  // namespace lockstep
