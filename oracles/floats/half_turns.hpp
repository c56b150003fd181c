#pragma once

#include "oracles/vector/isa.hpp"

namespace lockstep {

// The sine of a quarter turn or less either way, to 2^-50: its Taylor series, whose next term is below that.
inline double small_sine(double x) {
  const double square = x * x;
  const auto pair = [square](double first, double n) {
    return (1 / first) - (square * (1 / (first * (n + 1) * (n + 2))));
  };
  const double fourth = square * square;
  const double far = pair(6227020800.0, 13) + (fourth * pair(355687428096000.0, 17));
  return x * (pair(1, 1) + (fourth * (pair(120, 5) + (fourth * (pair(362880, 9) + (fourth * far))))));
}

// The sine or cosine of any `a` that an f32 can hold, to 2^-49. SLEEF's reduction of the angle serves every
// double, and takes five times as long.
void sine_of_single(Doubles& out, const Doubles& a, bool for_cosine);

}  // namespace lockstep
