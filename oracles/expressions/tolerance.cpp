#include "oracles/expressions/tolerance.hpp"

#include <algorithm>

#include "oracles/floats/format.hpp"
#include "oracles/floats/lanes.hpp"

namespace lockstep {
namespace {

using namespace lanes;

// The longest step, up to `most`, that holds, given that all shorter ones do. Most bounds are a few steps
// wide.
Bits longest_step(Bits most, const auto& holds) {
  Bits good = 0;
  Bits stride = 1;
  for (; stride <= most - good && holds(good + stride) && stride < Bits{1} << 62U; stride *= 2)
    good += stride;
  for (; stride != 0; stride /= 2) {
    if (stride <= most - good && holds(good + stride)) good += stride;
  }
  return good;
}

}  // namespace

double steps_between(Type type, Bits a, Bits b) {
  const Bits sign = format_of(type).sign;
  const auto [low, high] = std::minmax({a & (sign - 1), b & (sign - 1)});
  return static_cast<double>(((a ^ b) & sign) == 0 ? high - low : high + low);
}

Tolerance tolerance_for(const Promise& promise, Type result_type, const std::array<double, 3>& operands,
                        Bits bits, double offset) {
  Tolerance tolerance{bits, offset};
  for (const DialectRule* rule : promise.bounds) {
    if (rule->range && !rule->range->holds(operands.at(rule->range->operand))) continue;
    const ErrorBound& bound = rule->bound;
    const double more = is_finite(operands[0]) ? down(size(bound.ulp_per_unit * operands[0])) : 0;
    const double exact = decode(result_type, bits) + (offset * ulp_of(result_type, bits));
    tolerance.ulp = std::max(tolerance.ulp, bound.ulp + more);
    tolerance.may_overflow |= bound.may_overflow;
    if (is_finite(exact))
      tolerance.distance = std::max({tolerance.distance, bound.absolute, bound.relative * size(exact)});
  }
  return tolerance;
}

bool admits(const Tolerance& tolerance, Type type, Bits actual) {
  if (tolerance.open || same_value(type, tolerance.bits, actual)) return true;
  if (!is_float(type)) return false;
  const double right = decode(type, tolerance.bits);
  const double got = decode(type, actual);
  if (is_nan(right) || is_nan(got)) return false;
  const double steps = steps_between(type, tolerance.bits, actual);
  if (!is_finite(got)) return tolerance.may_overflow && steps <= tolerance.ulp;
  if (!is_finite(right)) return steps + down(size(tolerance.offset) + 0.5) <= tolerance.ulp;
  if (right == 0 && got == 0) return tolerance.distance > 0;
  // Steps and ULP differ across a power of two. No document says which it means, so neither is held against
  // it.
  const double ulp = ulp_of(type, tolerance.bits);
  return steps <= tolerance.ulp || size(got - right) <= tolerance.ulp * ulp ||
         (tolerance.distance > 0 && size(got - right - (tolerance.offset * ulp)) <= tolerance.distance);
}

std::vector<ValueRange> ranges_of(const Tolerance& tolerance, Type type) {
  if (tolerance.open) return {ValueRange::all(type)};
  ValueRange range = ValueRange::of(type, tolerance.bits);
  if (!is_float(type) || range.has_nan || (tolerance.ulp == 0 && tolerance.distance == 0)) return {range};
  const ValueRange whole = ValueRange::all(type);
  const Bits wrong_zero = tolerance.bits ^ format_of(type).sign;
  const bool has_a_gap = is_zero(type, tolerance.bits) && !admits(tolerance, type, wrong_zero);
  const auto holds = [&](Bits rank) {
    return admits(tolerance, type, whole.bits_at(rank)) || (has_a_gap && whole.bits_at(rank) == wrong_zero);
  };
  const Bits middle = range.first;
  range.first -= longest_step(middle - whole.first, [&](Bits step) { return holds(middle - step); });
  range.last += longest_step(whole.last - middle, [&](Bits step) { return holds(middle + step); });
  if (!has_a_gap) return {range};
  const Bits gap = ValueRange::of(type, wrong_zero).first;
  std::vector<ValueRange> runs{{type, range.first, gap - 1}, {type, gap + 1, range.last}};
  std::erase_if(runs, [](const ValueRange& run) { return !run.has_numbers(); });
  return runs;
}

std::optional<std::vector<Bits>> all_admitted(const Tolerance& tolerance, Type type) {
  constexpr double kMostUlp = 8;
  if (tolerance.open || tolerance.distance > 0 || tolerance.ulp > kMostUlp) return std::nullopt;
  std::vector<Bits> found;
  for (const ValueRange& range : ranges_of(tolerance, type)) {
    for (Bits rank = range.first; rank <= range.last; ++rank) found.push_back(range.bits_at(rank));
  }
  return found;
}

bool admits_as_flushed(const Tolerance& tolerance, Type type, Bits actual) {
  const Format& format = format_of(type);
  if (actual != (tolerance.bits & format.sign) || is_nan(type, tolerance.bits)) return false;
  const Bits normal = actual | (Bits{1} << format.fraction_bits);
  // Hardware may look at the result before it is rounded.
  const bool rounded_up = tolerance.bits == normal && tolerance.offset * decode(type, normal) < 0;
  return tolerance.bits < normal || rounded_up || admits(tolerance, type, normal - 1);
}

std::optional<double> error_in_ulp(const Tolerance& tolerance, Type type, Bits actual) {
  const double right = decode(type, tolerance.bits);
  const double got = decode(type, actual);
  if (!is_finite(right) || !is_finite(got)) return std::nullopt;
  // JSON has no infinity, which the quotient can reach in f64.
  return at_most(size(((got - right) / ulp_of(type, tolerance.bits)) - tolerance.offset), 1e300);
}

}  // namespace lockstep
