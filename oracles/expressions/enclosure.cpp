#include "oracles/expressions/enclosure.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "base/text.hpp"
#include "oracles/expressions/contraction.hpp"
#include "oracles/expressions/texture.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/floats/variant.hpp"

namespace lockstep {
namespace {

using Operands = std::vector<ValueRange>;

// So many values of an operand are simply all tried.
constexpr Bits kFewValues = 4;

// How an operation's results lie between those at the corners of its operands' ranges, if these are cut at
// zero.
enum class Course : std::uint8_t {
  Unknown,
  Monotonic,  // in each operand
  Steps,      // likewise, but not continuous
  Wave,       // a sine
};

double low_of(const ValueRange& range) { return decode(range.type, range.low()); }
double high_of(const ValueRange& range) { return decode(range.type, range.high()); }
double width_of(const ValueRange& range) { return high_of(range) - low_of(range); }
bool has_few(const ValueRange& range) {
  return !range.has_numbers() || range.last - range.first < kFewValues;
}

ValueRange between(Type type, Bits a, Bits b) {
  ValueRange range = ValueRange::of(type, a);
  range.add(b);
  return range;
}

// The two values on either side of the cut.
ValueRange zeros_of(Type type) {
  if (is_float(type)) return between(type, 0, format_of(type).sign);
  return between(type, 0, is_signed_integer(type) ? mask_of(type) : 0);
}

// Whether `turns`, which is monotonic itself, passes no whole number within the ranges.
bool is_on_one_branch(const Operands& operands, long double (*turns)(long double, long double)) {
  constexpr long double kDoubt = 1e-18L;
  std::set<long double> branches;
  for (const ValueRange& operand : operands) {
    if (std::signbit(low_of(operand)) != std::signbit(high_of(operand))) return false;
  }
  for (const double a : {low_of(operands.front()), high_of(operands.front())}) {
    for (const double b : {low_of(operands.back()), high_of(operands.back())}) {
      const long double at = turns(std::fabs(a), std::fabs(b));
      if (!std::isfinite(at)) return false;
      branches.insert({std::floor(at * (1 - kDoubt)), std::floor(at * (1 + kDoubt))});
    }
  }
  return branches.size() == 1;
}

bool is_monotonic_here(std::string_view function, const Operands& operands) {
  using Real = long double;
  const bool is_positive = !std::signbit(low_of(operands[0]));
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

Course course_of(const Expr& node, const Operands& operands) {
  const Type type = operand_type(node);
  const std::string_view function = is_float(type) || is_float(node.type)
                                        ? Variant(*node.operation, type, node.type).function
                                        : node.operation->name;
  if (is_among(function, "eq ne")) {
    ValueRange first = operands[0];
    if (is_float(type) && first.meets(zeros_of(type))) first.add(zeros_of(type));
    return first.within(operands[1]).has_numbers() ? Course::Unknown : Course::Steps;
  }
  if (is_among(function, "add sub mul neg abs min max clip select cast")) return Course::Monotonic;
  if (is_among(function, "lt le gt ge sign")) return Course::Steps;
  if (!is_float(type)) return Course::Unknown;
  if (is_among(
          function,
          "floor ceil trunc rint round_away div_trunc div_floor div_ceil logb isnan isinf isfinite signbit"))
    return Course::Steps;
  if (is_among(function, "sin cos sincos_sin sincos_cos sinpi cospi")) return Course::Wave;
  const bool is_monotonic =
      is_among(function,
               "div fma rcp sqrt rsqrt cbrt rcbrt fmin fmax fdim copysign nextafter hypot atan2 ldexp "
               "saturate exp exp2 exp10 expm1 log log2 log10 log1p asin acos atan sinh cosh tanh asinh acosh "
               "atanh erf erfc erfinv erfcinv normcdf normcdfinv");
  return is_monotonic || is_monotonic_here(function, operands) ? Course::Monotonic : Course::Unknown;
}

Column corners_of(const ValueRange& range) {
  Column corners;
  if (range.has_nan) corners.push_back(format_of(range.type).nan);
  if (!range.has_numbers()) return corners;
  if (has_few(range)) {
    for (Bits n = 0; n <= range.last - range.first; ++n) corners.push_back(range.bits_at(range.first + n));
    return corners;
  }
  corners.insert(corners.end(), {range.low(), range.high()});
  if (const ValueRange zeros = range.within(zeros_of(range.type)); zeros.has_numbers())
    corners.insert(corners.end(), {zeros.low(), zeros.high()});
  return corners;
}

// Every choice of one corner for each operand.
std::vector<Column> rows_of(const Operands& operands) {
  std::vector<Column> corners;
  std::size_t count = 1;
  for (const ValueRange& operand : operands) count *= corners.emplace_back(corners_of(operand)).size();
  std::vector<Column> rows(operands.size());
  for (std::size_t n = 0, run = 1; n < rows.size(); run *= corners[n++].size()) {
    for (std::size_t i = 0; i < count; ++i) rows[n].push_back(corners[n][i / run % corners[n].size()]);
  }
  return rows;
}

void extend(ValueRange& range, double distance) {
  if (!range.has_numbers() || distance == 0) return;
  range.add(between(range.type, round_to(range.type, low_of(range) - distance, Rounding::Down),
                    round_to(range.type, high_of(range) + distance, Rounding::Up)));
  range.widen(1);
}

// Bounds are applied to the whole range, since the widest may hold anywhere in it.
void grant(ValueRange& range, const Latitude& latitude) {
  Leeway widest;
  const auto add = [&](const Leeway& leeway) {
    range.add(leeway.open ? ValueRange::all(range.type) : ValueRange::of(range.type, leeway.bits));
    widest.ulp = std::max(widest.ulp, leeway.ulp);
    widest.distance = std::max(widest.distance, leeway.distance);
  };
  std::ranges::for_each(latitude.leeways, add);
  std::ranges::for_each(latitude.others, add, &std::pair<std::uint64_t, Leeway>::second);
  if (!is_float(range.type)) return;
  extend(range, widest.distance);
  // Below a power of two, each ULP is two steps.
  range.widen(static_cast<Bits>(std::min(std::ceil(2 * widest.ulp), 1e18)));
  const Bits normal = Bits{1} << fraction_bits_of(range.type);
  if (latitude.flushes_result &&
      range.meets(between(range.type, normal, normal | format_of(range.type).sign)))
    range.add(zeros_of(range.type));
}

// The numbers next to a domain's edge are not known, and between infinities may lie anything.
bool hides_numbers(const Operands& operands, const std::vector<Column>& rows, const Column& results,
                   Type type) {
  if (!is_float(type)) return false;
  std::set<bool> are_nan;
  for (std::size_t i = 0; i < results.size(); ++i) {
    bool takes_nan = false;
    bool takes_infinity = false;
    for (std::size_t n = 0; n < rows.size(); ++n) {
      if (!is_float(operands[n].type)) continue;
      takes_nan |= is_nan(operands[n].type, rows[n][i]);
      takes_infinity |= !operands[n].is_single() && is_infinite(operands[n].type, rows[n][i]);
    }
    if (takes_nan) continue;
    are_nan.insert(is_nan(type, results[i]));
    if (takes_infinity) are_nan.insert(false);
  }
  return are_nan.size() > 1;
}

}  // namespace

bool Enclosure::is_tight(const ValueRange& seen) const {
  constexpr double kUnitsSeen = 16;
  constexpr double kShareOfSize = 0.125;
  if (range.is_single()) return true;
  if (jumps || range.has_nan || !is_float(range.type)) return false;
  const double size = std::min(std::fabs(low_of(range)), std::fabs(high_of(range)));
  return width_of(range) <= std::max(kShareOfSize * size, kUnitsSeen * width_of(seen));
}

Encloser::Encloser(const Expr& tree, const Program& program, const Dialect& dialect)
    : tree_(tree), program_(program), dialect_(dialect) {
  const std::vector<const Expr*> products = veiled_products(tree, program, dialect);
  for_each_node(tree, [&](const Expr& node) {
    if (node.operation == nullptr) return;
    Step& step = steps_[&node];
    Expr alone{node.type, node.operation};
    for (const Expr& operand : node.operands) alone.operands.push_back(step.alone.add({"", operand.type}));
    step.alone.outputs.push_back({"", {alone}});
    step.may_be_unrounded =
        is_float(node.type) &&
        (std::ranges::count(products, &node) != 0 ||
         (!products.empty() && node.operation->signature == Signature::Conversion) ||
         (&node != &tree && dialect.promise(*node.operation, operand_type(node), node.type).skips_rounding));
  });
}

Enclosure Encloser::enclose(const Expr& expr, const Leaves& leaves) const {
  if (expr.operation == nullptr) {
    const ValueRange stored = leaves(expr);
    const Input& input = program_.inputs[expr.input];
    if (input.route != Route::Texture) return {stored};
    return {between(expr.type, fetch_texel(input, stored.low()), fetch_texel(input, stored.high()))};
  }
  Operands operands;
  bool jumps = false;
  for (const Expr& operand : expr.operands) {
    const Enclosure inner = enclose(operand, leaves);
    operands.push_back(inner.range);
    jumps |= inner.jumps;
  }
  Enclosure found = apply(expr, operands);
  if (steps_.at(&expr).may_be_unrounded) {
    found.range.widen(1);
    // What overflowed may be any larger number.
    if (std::isinf(width_of(found.range))) found.range = ValueRange::all(expr.type);
  }
  found.jumps = (found.jumps || jumps) && !found.range.is_single();
  return found;
}

Enclosure Encloser::apply(const Expr& node, const Operands& operands) const {
  const Enclosure anything{ValueRange::all(node.type), true};
  const bool is_all_tried = std::ranges::all_of(operands, has_few);
  const Course course = course_of(node, operands);
  if (course == Course::Unknown && !is_all_tried) return anything;

  const std::vector<Column> rows = rows_of(operands);
  const Expected expected = evaluate(steps_.at(&node).alone, rows, rows[0].size(), dialect_);
  std::uint8_t marks = 0;
  for (const std::uint8_t one : expected.marks) marks |= one;
  if ((marks & mark::kUndefined) != 0) return anything;
  const bool wraps = !is_float(node.type) && (marks & mark::kOverflow) != 0;
  if (!is_all_tried && (wraps || hides_numbers(operands, rows, expected.outputs[0], node.type)))
    return anything;

  Enclosure found{{.type = node.type},
                  course == Course::Unknown || course == Course::Steps || !is_float(node.type)};
  for (const Bits result : expected.outputs[0]) found.range.add(result);
  if (course == Course::Wave && !is_all_tried) {
    // It leaves its chord by an eighth of the width's square, times its second derivative: pi squared at
    // most.
    const double bulge = 1.25 * width_of(operands[0]) * width_of(operands[0]);
    if (!(bulge < 1)) return anything;
    extend(found.range, bulge);
  }
  grant(found.range, expected.latitudes[0]);
  return found;
}

}  // namespace lockstep
