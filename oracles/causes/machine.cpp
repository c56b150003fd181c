#include "oracles/causes/machine.hpp"

#include <algorithm>
#include <cmath>

#include "oracles/floats/format.hpp"

namespace lockstep::causes {
namespace {

constexpr double kMostSlack = 6;

// What processors and compilers answer each in their own way.
constexpr Conditions kUnsettled = condition::kDivisionByZero | condition::kQuotientOverflow |
                                  condition::kFloatOutOfRange | condition::kNanToInteger;

Events events_among(Type type, const Column& values) {
  if (!is_float(type)) return 0;
  Events events = 0;
  for (const Bits bits : values) {
    if (is_subnormal(type, bits)) events |= event::kSubnormal;
    if (is_zero(type, bits)) events |= event::kZero;
    if (is_nan(type, bits)) events |= event::kNan;
  }
  return events;
}

bool leaves_its_range(const Expr& node, std::span<const Column> operands, std::size_t i, Bits result) {
  for (std::size_t n = 0; n < operands.size(); ++n) {
    const Type type = node.operands[n].type;
    if (is_float(type) && !std::isfinite(decode(type, operands[n][i]))) return false;
  }
  const bool may_vanish =
      is_among(node.operation->name, "mul div fma exp exp2 pow ldexp") && !is_zero(node.type, operands[0][i]);
  return is_infinite(node.type, result) ||
         (may_vanish && (is_zero(node.type, result) || is_subnormal(node.type, result)));
}

Events events_of(const Expr& node, std::span<const Column> operands, const Column& results,
                 const std::vector<Conditions>& met) {
  Events events = events_among(node.type, results);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if ((met[i] & (condition::kOverflows | condition::kSignedOverflow)) != 0 ||
        (is_float(node.type) && leaves_its_range(node, operands, i, results[i])))
      events |= event::kOutOfRange;
  }
  return events;
}

}  // namespace

Events Machine::events_in(const Expr& tree) {
  events_ = 0;
  run(tree);
  return *events_;
}

Column Machine::run(const Expr& tree) {
  return mistake_.rewrite ? values(mistake_.rewrite(tree)) : values(tree);
}

Column Machine::values(const Expr& expr) {
  if (expr.operation == nullptr) {
    Column column(elements_.size());
    if (const Input& input = fitter_.input(expr.source);
        input.form == Form::Index && input.type != expr.type) {
      const Input wide{.type = expr.type,
                       .form = Form::Index,
                       .value = converted(input.type, expr.type, input.value),
                       .step = static_cast<Bits>(to_signed(input.type, input.step))};
      for (std::size_t i = 0; i < column.size(); ++i) column[i] = input_value(wide, {}, elements_[i], 0);
      return column;
    }
    for (std::size_t i = 0; i < column.size(); ++i) {
      const std::optional<Bits> value = mistake_.load
                                            ? mistake_.load(expr.source, elements_[i], expr.component)
                                            : fitter_.loaded(expr.source, elements_[i], expr.component);
      column[i] = value.value_or(0);
      if (!value) open_[i] = true;
    }
    if (events_) *events_ |= events_among(expr.type, column);
    return column;
  }
  std::vector<Column> operands;
  if (const auto taken = mistake_.operands.find(&expr); taken != mistake_.operands.end()) {
    for (const Expr* operand : taken->second) operands.push_back(values(*operand));
  } else {
    for (const Expr& operand : expr.operands) operands.push_back(values(operand));
  }
  const auto found = mistake_.formulas.find(&expr);
  return found == mistake_.formulas.end() ? step(expr, operands) : run(*found->second, operands);
}

Column Machine::within(const Formula& formula, const Expr& expr, std::span<const Column> operands) {
  if (expr.operation == nullptr) {
    const Input& input = formula.names.inputs[expr.source];
    return input.form == Form::Literal ? Column(elements_.size(), input.value) : operands[expr.source];
  }
  std::vector<Column> inner;
  for (const Expr& operand : expr.operands) inner.push_back(within(formula, operand, operands));
  return step(expr, inner);
}

Column Machine::step(const Expr& node, std::span<const Column> operands) {
  std::vector<Conditions> met;
  Column results = results_of(node, operands, met);
  if (events_) *events_ |= events_of(node, operands, results, met);
  if (!is_float(node.type)) {
    // Every conversion but the plain one says what it does out of range.
    const bool settles = node.operation->name.starts_with("cast_");
    for (std::size_t i = 0; i < met.size() && !settles; ++i) {
      if ((met[i] & kUnsettled) != 0) open_[i] = true;
    }
    return results;
  }
  // Asking the dialect is slow, and these are exact everywhere.
  if (node.operation->serves == nullptr ||
      is_among(node.operation->name, "add sub mul neg abs select cast floor trunc"))
    return results;
  double bound = 0;
  for (const DialectRule* rule : dialect_.promise(*node.operation, operand_type(node), node.type).bounds)
    bound = std::max(bound, rule->bound.ulp);
  const auto most = static_cast<int>(std::min(bound, kMostSlack));
  slack_ = std::max(slack_, most);
  const int error = std::clamp(error_, -most, most);
  const Format& format = format_of(node.type);
  for (std::size_t i = 0; i < results.size() && error != 0; ++i) {
    const Bits size = results[i] & (format.sign - 1);
    const Bits moved = size + static_cast<Bits>(error);
    if (size != 0 && size <= format.largest && moved <= format.largest) results[i] += moved - size;
  }
  return results;
}

}  // namespace lockstep::causes
