#include "oracles/expressions/dialect.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace lockstep {
namespace {

bool covers(const auto& list, const auto& member) {
  return list.empty() || std::ranges::find(list, member) != list.end();
}

// For a rule that covers the operation at these types.
void add_rule(Promise& promise, const DialectRule& rule, Type type, Type result_type) {
  using enum DialectRule::Effect;
  const bool gives_float = is_float(result_type);
  if (gives_float && rule.conditions != 0 && (rule.conditions & ~condition::kOfIntegerResults) == 0) return;
  promise.contracts |= rule.effect == Contracted && is_float(type);
  promise.skips_rounding |= rule.effect == Unrounded && gives_float;
  if (rule.effect == Undefined || (rule.effect == Unbounded && gives_float))
    promise.undefined.push_back(&rule);
  if (rule.effect == Computed) promise.computed.push_back(&rule);
  if (rule.effect == Approximate && gives_float)
    (rule.conditions == 0 ? promise.bounds : promise.conditional_bounds).push_back(&rule);
}

// The rules that cover the operation at these types.
Promise gathered(const std::vector<DialectRule>& rules, const Operation& operation, Type type,
                 Type result_type) {
  using enum DialectRule::Effect;
  const std::vector<Type> operands = operand_types(operation, type);
  Promise promise;
  for (const DialectRule& rule : rules) {
    if (!covers(rule.operations, operation.name)) continue;
    if (rule.effect == Flushed && covers(rule.results, result_type)) {
      promise.flushes_operands |= is_float(type) && covers(rule.types, type);
      promise.flushes_result |= is_float(result_type) && covers(rule.types, result_type);
    }
    if (!covers(rule.types, type) || !covers(rule.results, result_type)) continue;
    if (rule.range &&
        (!is_float(type) || rule.range->operand >= operands.size() || operands[rule.range->operand] != type))
      continue;
    add_rule(promise, rule, type, result_type);
  }
  return promise;
}

bool can_round(const Operation& operation, Type result_type) {
  static const std::vector<std::string> kNever =
      split("select clip min max fmin fmax sign copysign floor ceil trunc rint round_away", ' ');
  return is_float(result_type) && operation.kind == nullptr &&
         std::ranges::count(kNever, operation.name) == 0;
}

// A clip is made of a min and a max.
bool names(const DialectRule& rule, const Operation& operation) {
  return std::ranges::any_of(rule.operations, [&](const std::string& name) {
    return name == operation.name || (operation.name == "clip" && (name == "min" || name == "max"));
  });
}

}  // namespace

const Program& DialectRule::meaning_for(const Expr& node) const {
  return *std::ranges::find_if(meanings, [&](const Program& one) {
    return one.outputs[0].name == node.operation->name && one.outputs[0].type() == node.type &&
           one.inputs[defining_operand(*node.operation)].type == operand_type(node);
  });
}

Dialect Dialect::with_limited(const std::vector<std::size_t>& places) const {
  Dialect wider = *this;
  for (const std::size_t place : places) {
    wider.rules.push_back(limited.at(place));
    wider.fingerprint += fmt::format("+{}", place);
  }
  return wider;
}

Promise Dialect::promise(const Operation& operation, Type type, Type result_type) const {
  static const DialectRule kUnspoken{.effect = DialectRule::Effect::Unbounded};
  if (predates(operation, type, result_type)) return {.undefined = {&kUnspoken}};
  return gathered(rules, operation, type, result_type);
}

bool Dialect::predates(const Operation& operation, Type type, Type result_type) const {
  if (edition >= kLatestEdition || edition >= edition_of(operation, type)) return false;
  const Promise promise = gathered(rules, operation, type, result_type);
  if (!promise.bounds.empty() && promise.computed.empty()) return false;
  return can_round(operation, result_type) ||
         std::ranges::any_of(rules, [&](const DialectRule& rule) { return names(rule, operation); });
}

}  // namespace lockstep
