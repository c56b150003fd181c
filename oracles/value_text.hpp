#pragma once

#include <string>
#include <string_view>

#include "oracles/program/type.hpp"

namespace lockstep {

// An integer exactly; a float in the fewest digits that read back as the same value.
std::string to_decimal(Type type, Bits bits);

// The bits, with every digit of the type: 0x00ff.
std::string to_hex(Type type, Bits bits);

// Reads a decimal (rounded once, to `type`), a hex float, `nan`, `inf`, `true`, `false`, or hex for the bits.
// Throws an Error for anything else and for a value out of range: nothing wraps.
Bits parse_value(Type type, std::string_view text);

// The same, as a language may have it: 1_000, 255u, 0.5f, np.nan.
Bits parse_pasted_value(Type type, std::string_view text);

}  // namespace lockstep
