#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "program/type.hpp"

namespace lockstep {

// Edges at which languages and libraries promise different things. An oracle gives a value for every input
// and says which of these it met; a dialect then says whether the backend is held to that value.
using Conditions = std::uint16_t;

namespace condition {
inline constexpr Conditions kWrapped = 1U << 0U;  // the exact result does not fit
inline constexpr Conditions kSignedOverflow = 1U << 1U;
inline constexpr Conditions kDivisionByZero = 1U << 2U;
inline constexpr Conditions kQuotientOverflow = 1U << 3U;
inline constexpr Conditions kNegativeShift = 1U << 4U;
inline constexpr Conditions kShiftPastWidth = 1U << 5U;
inline constexpr Conditions kShiftPastPromotedWidth = 1U << 6U;
inline constexpr Conditions kNegativeExponent = 1U << 7U;
inline constexpr Conditions kFloatOutOfRange = 1U << 8U;
inline constexpr Conditions kNanToInteger = 1U << 9U;
inline constexpr Conditions kNanOperand = 1U << 10U;
inline constexpr Conditions kOppositeZeros = 1U << 11U;
inline constexpr Conditions kLargeQuotient = 1U << 12U;
inline constexpr Conditions kBorderlineQuotient = 1U << 13U;
inline constexpr Conditions kSignallingNan = 1U << 14U;  // The judges raise it, from the bits.
inline constexpr Conditions kUnorderedBounds = 1U << 15U;

// As dialect files name them, in the order of their bits.
inline constexpr auto kNames = std::to_array<std::string_view>(
    {"wrapped", "signed_overflow", "division_by_zero", "quotient_overflow", "negative_shift",
     "shift_past_width", "shift_past_promoted_width", "negative_exponent", "float_out_of_range",
     "nan_to_integer", "nan_operand", "opposite_zeros", "large_quotient", "borderline_quotient",
     "signalling_nan", "unordered_bounds"});

// Those that no operation with a float result raises for an element.
inline constexpr Conditions kOfIntegerResults = (2 * kNanToInteger) - 1 - kWrapped;

// Those that make a mismatch one of class `overflow`.
inline constexpr Conditions kOverflows = kWrapped | kQuotientOverflow | kFloatOutOfRange;
}  // namespace condition

constexpr Conditions when(bool holds, Conditions conditions) { return holds ? conditions : Conditions{0}; }

// An operation's result for one element.
struct Answer {
  Bits bits = 0;
  Conditions conditions = 0;
};

}  // namespace lockstep
