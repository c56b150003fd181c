#pragma once

#include "oracles/program/type.hpp"

// The floating-point formats, taken apart and put together with integer arithmetic alone.
namespace lockstep {

// The value, exactly: every format fits in a double.
double decode(Type type, Bits bits);

// (-1)^negative * significand * 2^exponent, rounded to nearest, ties to even. Overflow gives infinity, or NaN
// in f8e4m3, which has none.
Bits round_to(Type type, bool negative, std::uint64_t significand, int exponent);
Bits round_to(Type type, double value);

bool is_nan(Type type, Bits bits);
bool is_infinite(Type type, Bits bits);
bool is_zero(Type type, Bits bits);
bool is_subnormal(Type type, Bits bits);

}  // namespace lockstep
