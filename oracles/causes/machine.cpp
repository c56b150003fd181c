#include "oracles/causes/machine.hpp"

#include <algorithm>

#include "oracles/floats/format.hpp"

namespace lockstep::causes {
namespace {

constexpr double kMostSlack = 6;

// What processors and compilers answer each in their own way.
constexpr Conditions kUnsettled = condition::kDivisionByZero | condition::kQuotientOverflow |
                                  condition::kFloatOutOfRange | condition::kNanToInteger;

}  // namespace

Column Machine::run(const Expr& tree) {
  return mistake_.rewrite ? values(mistake_.rewrite(tree)) : values(tree);
}

Column Machine::values(const Expr& expr) {
  if (expr.operation == nullptr) {
    Column column(elements_.size());
    if (const Input& input = inquiry_.program().inputs[expr.input];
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
                                            ? mistake_.load(expr.input, elements_[i], expr.component)
                                            : inquiry_.loaded(expr.input, elements_[i], expr.component);
      column[i] = value.value_or(0);
      if (!value) open_[i] = true;
    }
    return column;
  }
  std::vector<Column> operands;
  for (const Expr& operand : expr.operands) operands.push_back(values(operand));
  const auto found = mistake_.formulas.find(&expr);
  return found == mistake_.formulas.end() ? step(expr, operands) : run(*found->second, operands);
}

Column Machine::within(const Formula& formula, const Expr& expr, std::span<const Column> operands) {
  if (expr.operation == nullptr) {
    const Input& input = formula.names.inputs[expr.input];
    return input.form == Form::Literal ? Column(elements_.size(), input.value) : operands[expr.input];
  }
  std::vector<Column> inner;
  for (const Expr& operand : expr.operands) inner.push_back(within(formula, operand, operands));
  return step(expr, inner);
}

Column Machine::step(const Expr& node, std::span<const Column> operands) {
  std::vector<Conditions> met;
  Column results = results_of(node, operands, met);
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
