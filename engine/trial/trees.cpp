#include "engine/trial/trees.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "engine/inputs/parts.hpp"
#include "engine/inputs/values.hpp"
#include "engine/trial/rewrite.hpp"
#include "formats/expectations/pattern.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

// Each costs a compile.
constexpr std::size_t kMostVariations = 24;

Expr with_arrays(const Expr& expr, const std::map<const Expr*, Column>& arrays, Trial& trial) {
  if (const auto array = arrays.find(&expr); array != arrays.end())
    return add_array(trial, expr.type, trial.shape(), array->second);
  Expr copy = expr;
  for (std::size_t n = 0; n < expr.operands.size(); ++n)
    copy.operands[n] = with_arrays(expr.operands[n], arrays, trial);
  return copy;
}

// Throws an Error if an operation does not serve the type.
Expr retyped(const Expr& expr, const Program& program, Type from, Type to) {
  if (expr.operation == nullptr) return program.read(expr.source);
  std::vector<Expr> operands;
  for (const Expr& operand : expr.operands) operands.push_back(retyped(operand, program, from, to));
  return expr.operation->signature == Signature::Conversion
             ? convert(expr.type == from ? to : expr.type, operands[0], expr.operation->name)
             : call(expr.operation->name, std::move(operands));
}

Trial retyped(Trial trial, Type from, Type to) {
  const auto again = [&](Bits value) {
    return is_float(to) ? round_to(to, decode(from, value)) : from_signed(to, to_signed(from, value));
  };
  for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
    Input& input = trial.program.inputs[n];
    if (input.form == Form::Array) trial.inputs[n].clear();
    if (input.type != from) continue;
    input.type = to;
    for (Bits* value : {&input.value, &input.step}) *value = again(*value);
    for (Bits& value : trial.inputs[n]) value = again(value);
  }
  trial.program.outputs[0].components[0] = retyped(tree_of(trial.program), trial.program, from, to);
  return trial;
}

std::vector<Trial> in_other_types(const Trial& trial) {
  std::set<Type> types;
  for_each_node(tree_of(trial.program), [&](const Expr& node) { types.insert(node.type); });
  std::vector<Trial> others;
  for (const Type from : types) {
    for (const Type to : number_types()) {
      if (to == from || from == Type::Bool || is_float(to) != is_float(from)) continue;
      try {
        others.push_back(retyped(trial, from, to));
      } catch (const Error&) {
        continue;
      }
    }
  }
  return others;
}

}  // namespace

Expr replaced(const Expr& tree, const Expr* old, const Expr& fresh) {
  if (&tree == old) return fresh;
  Expr copy = tree;
  for (std::size_t n = 0; n < tree.operands.size(); ++n)
    copy.operands[n] = replaced(tree.operands[n], old, fresh);
  return copy;
}

Trial with_tree(const Trial& trial, const Expr& tree, const std::map<const Expr*, Column>& arrays) {
  Trial changed = trial;
  Expr copy = with_arrays(tree, arrays, changed);
  changed.program.outputs.resize(1);
  changed.program.outputs[0].components = {std::move(copy)};
  // A tree of scalars alone keeps the length too.
  return part_of(tidied(std::move(changed), trial), 0, trial.shape());
}

std::vector<Trial> variations_of(const Trial& trial) {
  const Expr& tree = tree_of(trial.program);
  std::vector<Trial> ways{trial};
  for_each_node(tree, [&](const Expr& node) {
    if (node.operands.size() != 2 || node.operands[0].type != node.operands[1].type) return;
    const Expr swapped{node.type, node.operation, {node.operands[1], node.operands[0]}};
    const Expr whole = replaced(tree, &node, swapped);
    if (to_text(pattern_of(whole, trial.program)) != to_text(pattern_of(tree, trial.program)))
      ways.push_back(with_tree(trial, whole));
  });
  std::vector<Trial> others(ways.begin() + 1, ways.end());
  for (const Trial& way : ways) std::ranges::move(in_other_types(way), std::back_inserter(others));
  others.resize(std::min(others.size(), kMostVariations));
  return others;
}

}  // namespace lockstep
