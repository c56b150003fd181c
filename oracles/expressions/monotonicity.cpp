#include "oracles/expressions/monotonicity.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "base/text.hpp"
#include "oracles/floats/variant.hpp"

namespace lockstep {
namespace {

using Operands = std::span<const ValueRange>;

// Whether `turns`, which is monotonic itself, passes no whole number within the ranges.
bool is_on_one_branch(Operands operands, long double (*turns)(long double, long double)) {
  constexpr long double kDoubt = 1e-18L;
  std::set<long double> branches;
  for (const ValueRange& operand : operands) {
    if (std::signbit(operand.least()) != std::signbit(operand.most())) return false;
  }
  for (const double a : {operands.front().least(), operands.front().most()}) {
    for (const double b : {operands.back().least(), operands.back().most()}) {
      const long double at = turns(std::fabs(a), std::fabs(b));
      if (!std::isfinite(at)) return false;
      branches.insert({std::floor(at * (1 - kDoubt)), std::floor(at * (1 + kDoubt))});
    }
  }
  return branches.size() == 1;
}

bool is_monotonic_here(std::string_view function, Operands operands) {
  using Real = long double;
  const bool is_positive = !std::signbit(operands[0].least());
  if (function == "pow") return is_positive || operands[1].is_single();
  if (is_among(function, "rem_trunc mod_floor"))
    return is_on_one_branch(operands, [](Real a, Real b) { return a / b; });
  if (function == "rem_nearest")
    return is_on_one_branch(operands, [](Real a, Real b) { return (a / b) + 0.5L; });
  if (function == "modf_fraction") return is_on_one_branch(operands, [](Real a, Real) { return a; });
  if (function == "frexp_fraction")
    return is_on_one_branch(operands, [](Real a, Real) { return std::log2(a); });
  if (function == "tan")
    return is_on_one_branch(operands, [](Real a, Real) { return (a / std::numbers::pi_v<Real>)+0.5L; });
  // These two are least at 1.4616.
  return is_among(function, "tgamma lgamma") && is_positive &&
         is_on_one_branch(operands, [](Real a, Real) { return std::min(a / 1.46163214496836234126L, 1.5L); });
}

}  // namespace

Monotonicity monotonicity_of(const Expr& node, Operands operands) {
  const Type type = operand_type(node);
  const std::string_view function = is_float(type) || is_float(node.type)
                                        ? Variant(*node.operation, type, node.type).function
                                        : node.operation->name;
  if (is_among(function, "eq ne")) {
    ValueRange first = operands[0];
    if (is_float(type) && first.meets(ValueRange::around_zero(type)))
      first.add(ValueRange::around_zero(type));
    return first.within(operands[1]).has_numbers() ? Monotonicity::Unknown : Monotonicity::Stepwise;
  }
  if (is_among(function, "add sub mul neg abs min max clip select cast")) return Monotonicity::Monotonic;
  if (is_among(function, "lt le gt ge sign")) return Monotonicity::Stepwise;
  if (!is_float(type)) return Monotonicity::Unknown;
  if (is_among(
          function,
          "floor ceil trunc rint round_away div_trunc div_floor div_ceil logb isnan isinf isfinite signbit"))
    return Monotonicity::Stepwise;
  if (is_among(function, "sin cos sincos_sin sincos_cos sinpi cospi")) return Monotonicity::Sinusoidal;
  const bool is_monotonic =
      is_among(function,
               "div fma rcp sqrt rsqrt cbrt rcbrt fmin fmax fdim copysign nextafter hypot atan2 ldexp "
               "saturate exp exp2 exp10 expm1 log log2 log10 log1p asin acos atan sinh cosh tanh asinh acosh "
               "atanh erf erfc erfinv erfcinv normcdf normcdfinv");
  return is_monotonic || is_monotonic_here(function, operands) ? Monotonicity::Monotonic
                                                               : Monotonicity::Unknown;
}

}  // namespace lockstep
