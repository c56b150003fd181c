#pragma once

#include <cstdint>

#include "program/type.hpp"

// The floating-point formats, in integer arithmetic: nothing here depends on the host's libm.
namespace lockstep {

struct Format {
  unsigned fraction_bits;
  int lowest_exponent;  // of the smallest subnormal
  Bits sign;
  Bits largest;  // the largest finite value; the next code is infinity, if there is one
  Bits nan;
};

const Format& format_of(Type type);

enum class Rounding : std::uint8_t { Nearest, TowardZero, Up, Down };

// Whether a value between two others goes to the one further from zero. Not for Nearest.
constexpr bool rounds_away(Rounding mode, bool negative) {
  return mode == (negative ? Rounding::Down : Rounding::Up);
}

// Exact, since a double holds every value of every format.
double decode(Type type, Bits bits);

// Nearest means ties to even. Too large a value gives infinity, or NaN in f8e4m3, which has none; or the
// largest finite value, if it is rounded toward zero.
Bits round_to(Type type, double value, Rounding mode = Rounding::Nearest);
Bits round_to(Type type, bool negative, std::uint64_t significand, int exponent,
              Rounding mode = Rounding::Nearest);

// The weight of a value's last bit. Infinity's is that of the largest finite value.
double ulp_of(Type type, Bits bits);

bool is_nan(Type type, Bits bits);

inline bool is_signalling_nan(Type type, Bits bits) {
  return is_float(type) && is_nan(type, bits) && (bits >> (fraction_bits_of(type) - 1) & 1U) == 0;
}

bool is_infinite(Type type, Bits bits);
bool is_zero(Type type, Bits bits);
bool is_subnormal(Type type, Bits bits);

// Whether two values of any type are the same: all NaNs are alike, and zeros have signs.
inline bool same_value(Type type, Bits a, Bits b) {
  return a == b || (is_float(type) && is_nan(type, a) && is_nan(type, b));
}

}  // namespace lockstep
