#pragma once

#include <array>
#include <optional>
#include <vector>

#include "oracles/expressions/dialect.hpp"
#include "oracles/values/value_range.hpp"

namespace lockstep {

// One right result, and how far from it a dialect lets a backend be.
struct Tolerance {
  Bits bits = 0;              // correctly rounded
  double offset = 0;          // as in ExactAnswer
  double ulp = 0;             // allowed, from `bits`
  double distance = 0;        // allowed, from the real result
  bool open = false;          // whether anything will do
  bool may_overflow = false;  // as in ErrorBound
};

// How many values of a float type one must step over to get from one to the other. Infinity is one past the
// largest.
double steps_between(Type type, Bits a, Bits b);

// The widest that the promise's bounds give for these operands.
Tolerance tolerance_for(const Promise& promise, Type result_type, const std::array<double, 3>& operands,
                        Bits bits, double offset);

// A NaN or an infinity is admitted only where it is the right result, unless the bound may overflow. A zero
// of the wrong sign is admitted only by a bound on the distance.
bool admits(const Tolerance& tolerance, Type type, Bits actual);

// All that it admits. They are two runs if a zero of the wrong sign lies among them.
std::vector<ValueRange> ranges_of(const Tolerance& tolerance, Type type);

// Every float that it admits, but for NaNs. Nothing, unless it is a bound of a few ULP.
std::optional<std::vector<Bits>> all_admitted(const Tolerance& tolerance, Type type);

// Whether `actual` is the zero that some admitted subnormal would be flushed to.
bool admits_as_flushed(const Tolerance& tolerance, Type type, Bits actual);

// From the real result, in ULP of the correctly rounded one. Nothing unless both are finite.
std::optional<double> error_in_ulp(const Tolerance& tolerance, Type type, Bits actual);

}  // namespace lockstep
