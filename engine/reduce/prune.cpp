#include "engine/reduce/prune.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "engine/inputs/values.hpp"
#include "engine/trial/wrong_value.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

// Each costs a compile.
constexpr std::size_t kMostVariations = 24;

// Otherwise a compiler would fold the test away.
bool always_varies(const Expr& expr, const Program& program) {
  const auto varies = [&](const Expr& operand) {
    return operand.operation != nullptr || program.inputs[operand.input].form == Form::Array ||
           program.inputs[operand.input].form == Form::Index;
  };
  bool holds = varies(expr);
  for_each_node(expr, [&](const Expr& node) {
    if (node.operation == nullptr) return;
    holds &= std::ranges::any_of(std::span(node.operands).subspan(defining_operand(*node.operation)), varies);
  });
  return holds;
}

Expr replaced(const Expr& tree, const Expr* old, const Expr& fresh) {
  if (&tree == old) return fresh;
  Expr copy = tree;
  for (std::size_t n = 0; n < tree.operands.size(); ++n)
    copy.operands[n] = replaced(tree.operands[n], old, fresh);
  return copy;
}

// Makes the trial of a tree, input by input.
struct Rebuilder {
  const Trial& from;
  const std::map<const Expr*, Column>& arrays;
  Trial to{.shape = from.shape};
  std::map<std::size_t, Expr> leaves;

  Expr add(Input input, Column column) {
    input.name = name_of_input(to.inputs.size());
    to.inputs.push_back(std::move(column));
    return to.program.add(std::move(input));
  }

  Expr rebuilt(const Expr& expr) {
    if (const auto array = arrays.find(&expr); array != arrays.end())
      return add({.type = expr.type}, array->second);
    if (expr.operation == nullptr) {
      if (!leaves.contains(expr.input))
        leaves[expr.input] = add(from.program.inputs[expr.input], from.inputs[expr.input]);
      return leaves[expr.input];
    }
    Expr node{expr.type, expr.operation};
    for (const Expr& operand : expr.operands) node.operands.push_back(rebuilt(operand));
    return node;
  }
};

// Throws an Error if an operation does not serve the type.
Expr retyped(const Expr& expr, const Program& program, Type from, Type to) {
  if (expr.operation == nullptr) return program.read(expr.input);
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

class Pruner {
 public:
  explicit Pruner(const Trial& trial) : trial_(trial) {
    std::multimap<unsigned, const Expr*> by_size;
    for_each_node(tree_of(trial.program), [&](const Expr& node) { by_size.emplace(size_of(node), &node); });
    for (const auto& [size, node] : by_size) nodes_.push_back(node);
  }

  std::vector<Trial> all() {
    const Expr& tree = tree_of(trial_.program);
    for (const Expr* node : nodes_) {
      if (node != &tree && node->operation != nullptr) offer(*node);
    }
    for (const Expr* node : std::views::reverse(nodes_)) {
      if (node != &tree && node->operation != nullptr) cut_off(*node);
    }
    for (const Expr* node : nodes_) {
      for (const Expr& operand : node->operands) {
        if (node != &tree) skip(*node, operand);
      }
    }
    for (const Expr* node : nodes_) {
      if (node->operation == nullptr && trial_.program.inputs[node->input].form != Form::Array)
        cut_off(*node);
    }
    return std::move(found_);
  }

 private:
  void offer(const Expr& tree, const std::map<const Expr*, Column>& arrays = {}) {
    Trial made = with_tree(trial_, tree, arrays);
    if (always_varies(tree_of(made.program), made.program)) found_.push_back(std::move(made));
  }

  // Casts there and back can only go together.
  void skip(const Expr& node, const Expr& beneath) {
    if (beneath.type == node.type) {
      offer(replaced(tree_of(trial_.program), &node, beneath));
    } else if (beneath.operands.size() == 1) {
      skip(node, beneath.operands[0]);
    }
  }

  void cut_off(const Expr& node) { offer(tree_of(trial_.program), {{&node, values_of({&node}, trial_)[0]}}); }

  const Trial& trial_;
  std::vector<const Expr*> nodes_;  // the smallest first
  std::vector<Trial> found_;
};

}  // namespace

Trial with_tree(const Trial& trial, const Expr& tree, const std::map<const Expr*, Column>& arrays) {
  Rebuilder rebuilder{trial, arrays};
  Expr rebuilt = rebuilder.rebuilt(tree);
  rebuilder.to.program.outputs.push_back({trial.program.outputs[0].name, {std::move(rebuilt)}});
  return std::move(rebuilder.to);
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

std::vector<Trial> prunings_of(const Trial& trial) { return Pruner(trial).all(); }

}  // namespace lockstep
