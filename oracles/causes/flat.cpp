#include "oracles/causes/flat.hpp"

#include <algorithm>
#include <utility>

#include "oracles/expressions/evaluate.hpp"
#include "program/statement.hpp"

namespace lockstep::causes {

const Statement* modelled_statement(const Trial& trial) {
  const Statement* statement = trial.program.sole_statement();
  if (statement == nullptr || statement->element_operands().empty() || statement->is(kinds::map) ||
      statement->is(kinds::assign))
    return nullptr;
  const auto is_stretched = [&](std::size_t n) {
    return trial.program.inputs[n].has_shape() && trial.input_views[n].shape != trial.shape();
  };
  return std::ranges::any_of(values_read_by(statement->element_operands()), is_stretched) ? nullptr
                                                                                          : statement;
}

Trial with_operands_worked_out(const Trial& trial) {
  const Statement& statement = statement_of(trial);
  const Shape shape = trial.shape();
  Trial flat{.program = {.statements = {statement}, .outputs = trial.program.outputs},
             .texture = trial.texture};
  const auto add = [&](Input input, Column column, const Shape& own) {
    flat.input_views.push_back(dense_view(own, flat.inputs.size()));
    flat.program.inputs.push_back(std::move(input));
    flat.inputs.push_back(std::move(column));
  };
  if (const std::size_t n = statement.operands[0].source; statement.takes_array())
    add(trial.program.inputs[n], trial.inputs[n], trial.input_views[n].shape);
  Program parts{.inputs = trial.program.inputs};
  for (const Expr& operand : statement.element_operands()) parts.outputs.push_back({"", {operand}});
  for (Accepted& operand : evaluate(parts, trial.inputs, element_count(shape), {}).outputs)
    add({.type = operand.type, .rank = static_cast<unsigned>(shape.size())}, std::move(operand.right), shape);
  declare_anew(flat);
  return flat;
}

void declare_anew(Trial& flat) {
  Program& program = flat.program;
  Statement& statement = program.statements[0];
  const unsigned channel = statement.takes_array() ? statement.operands[0].component : 0;
  statement.operands.clear();
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    statement.operands.push_back(program.read(n, n == 0 ? channel : 0));
    TensorView& view = flat.input_views[n];
    if ((n != 0 || !statement.takes_array()) && view.count() != flat.inputs[n].size())
      view = dense_view({flat.inputs[n].size()}, n);
  }
  statement.result.type = result_type_of(*statement.operation, statement.type());
  for (Expr& component : program.outputs[0].components)
    component = program.read(program.inputs.size(), component.component);
  flat.place_outputs();
}

}  // namespace lockstep::causes
