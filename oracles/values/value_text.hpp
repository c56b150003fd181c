#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "program/type.hpp"

namespace lockstep {

inline constexpr std::string_view kZeroOfEitherSign = "±0";

// Digits that read back as the same value. A whole number below 10^16 is exact. Any other float has the
// fewest that tell it from every other f32, or for an f64 from every other f64.
std::string to_decimal(Type type, Bits bits);

// The bits, with every digit of the type: 0x00ff.
std::string to_hex(Type type, Bits bits);

// Reads a decimal (rounded once, to `type`), a hex float, `nan`, `inf`, `true`, `false`, or hex for the bits.
// Throws an Error for anything else and for a value out of range: nothing wraps.
Bits parse_value(Type type, std::string_view text);

// The same, as a language may have it: 1_000, 255u, 0.5f, np.nan, 1.0f0, NA.
Bits parse_pasted_value(Type type, std::string_view text);

// That of Julia's 1.0f0, NaN32 or Inf16.
std::optional<Type> type_named_by(std::string_view value);

}  // namespace lockstep
