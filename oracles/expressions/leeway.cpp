#include "oracles/expressions/leeway.hpp"

#include <algorithm>

#include "oracles/floats/format.hpp"
#include "oracles/floats/lanes.hpp"

namespace lockstep {

using namespace lanes;

double steps_between(Type type, Bits a, Bits b) {
  const Bits sign = format_of(type).sign;
  const auto [low, high] = std::minmax({a & (sign - 1), b & (sign - 1)});
  return static_cast<double>(((a ^ b) & sign) == 0 ? high - low : high + low);
}

Leeway leeway_for(const Promise& promise, Type result_type, const std::array<double, 3>& operands, Bits bits,
                  double offset) {
  Leeway leeway{bits, offset};
  for (const DialectRule* rule : promise.bounds) {
    if (rule->range && !rule->range->holds(operands.at(rule->range->operand))) continue;
    const ErrorBound& bound = rule->bound;
    const double more = is_finite(operands[0]) ? down(size(bound.ulp_per_unit * operands[0])) : 0;
    const double exact = decode(result_type, bits) + (offset * ulp_of(result_type, bits));
    leeway.ulp = std::max(leeway.ulp, bound.ulp + more);
    leeway.may_overflow |= bound.may_overflow;
    if (is_finite(exact))
      leeway.distance = std::max({leeway.distance, bound.absolute, bound.relative * size(exact)});
  }
  return leeway;
}

bool admits(const Leeway& leeway, Type type, Bits actual) {
  if (leeway.open || same_value(type, leeway.bits, actual)) return true;
  if (!is_float(type)) return false;
  const double right = decode(type, leeway.bits);
  const double got = decode(type, actual);
  if (is_nan(right) || is_nan(got)) return false;
  const double steps = steps_between(type, leeway.bits, actual);
  if (!is_finite(got)) return leeway.may_overflow && steps <= leeway.ulp;
  if (!is_finite(right)) return steps + down(size(leeway.offset) + 0.5) <= leeway.ulp;
  if (right == 0 && got == 0) return leeway.distance > 0;
  // Steps and ULP differ across a power of two. No document says which it means, so neither is held against
  // it.
  const double ulp = ulp_of(type, leeway.bits);
  return steps <= leeway.ulp || size(got - right) <= leeway.ulp * ulp ||
         (leeway.distance > 0 && size(got - right - (leeway.offset * ulp)) <= leeway.distance);
}

std::optional<std::vector<Bits>> all_admitted(const Leeway& leeway, Type type) {
  constexpr double kMostUlp = 8;
  if (leeway.open || leeway.distance > 0 || leeway.ulp > kMostUlp) return std::nullopt;
  const Format& format = format_of(type);
  const Bits middle = leeway.bits & (format.sign - 1);
  // Below a power of two, each ULP is two steps.
  const auto reach = static_cast<Bits>(2 * leeway.ulp);
  std::vector<Bits> found;
  for (Bits code = middle - std::min(middle, reach); code <= std::min(middle + reach, format.largest + 1);
       ++code) {
    for (const Bits one : {code, code | format.sign}) {
      if (!is_nan(type, one) && admits(leeway, type, one)) found.push_back(one);
    }
  }
  return found;
}

bool admits_as_flushed(const Leeway& leeway, Type type, Bits actual) {
  const Format& format = format_of(type);
  if (actual != (leeway.bits & format.sign) || is_nan(type, leeway.bits)) return false;
  const Bits normal = actual | (Bits{1} << format.fraction_bits);
  // Hardware may look at the result before it is rounded.
  const bool rounded_up = leeway.bits == normal && leeway.offset * decode(type, normal) < 0;
  return leeway.bits < normal || rounded_up || admits(leeway, type, normal - 1);
}

std::optional<double> error_in_ulp(const Leeway& leeway, Type type, Bits actual) {
  const double right = decode(type, leeway.bits);
  const double got = decode(type, actual);
  if (!is_finite(right) || !is_finite(got)) return std::nullopt;
  // JSON has no infinity, which the quotient can reach in f64.
  return at_most(size(((got - right) / ulp_of(type, leeway.bits)) - leeway.offset), 1e300);
}

}  // namespace lockstep
