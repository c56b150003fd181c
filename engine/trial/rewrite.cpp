#include "engine/trial/rewrite.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/inputs/parts.hpp"
#include "program/statement.hpp"
#include "program/verify.hpp"

namespace lockstep {
namespace {

void shift_results(Expr& expr, std::size_t first) {
  if (expr.operation == nullptr && expr.source >= first) ++expr.source;
  for (Expr& operand : expr.operands) shift_results(operand, first);
}

// A statement that writes is needed if anything later reads that buffer.
std::vector<bool> needed_values(const Trial& trial) {
  const Program& program = trial.program;
  std::vector<bool> is_needed(program.value_count());
  std::set<std::size_t> buffers_read;
  const auto buffer_of = [&](std::size_t value) {
    const std::size_t storage = program.storage_of(value);
    return storage < program.inputs.size() ? trial.input_views[storage].buffer
                                           : trial.buffer_count() + storage;
  };
  const auto read = [&](std::span<const Expr> exprs) {
    for (const std::size_t value : values_read_by(exprs)) {
      is_needed[value] = true;
      buffers_read.insert(buffer_of(value));
    }
  };
  for (const Output& output : program.outputs) read(output.components);
  for (std::size_t value = program.value_count(); value-- > program.inputs.size();) {
    const Statement& statement = *program.statement_for(value);
    if (statement.kind().first == FirstOperand::Written &&
        buffers_read.contains(buffer_of(statement.operands[0].source)))
      is_needed[value] = true;
    if (is_needed[value]) read(statement.operands);
  }
  return is_needed;
}

class Rebuilder {
 public:
  explicit Rebuilder(Trial& from)
      : from_(from),
        to_{.program = {.packed = from.program.packed},
            .texture = from.texture,
            .keeps_layout = from.keeps_layout} {}

  Trial rebuilt() && {
    const Program& program = from_.program;
    const std::vector<bool> is_needed = needed_values(from_);
    const bool is_elementwise =
        std::ranges::count(is_needed.begin() + std::ssize(program.inputs), is_needed.end(), true) == 0;
    for (const Output& output : program.outputs) {
      for (const std::size_t n :
           is_elementwise ? values_read_by(output.components) : std::vector<std::size_t>())
        keep_input(n, name_of_input(to_.inputs.size()));
    }
    for (std::size_t value = 0; value < program.value_count(); ++value) {
      if (!is_needed[value]) continue;
      value < program.inputs.size() ? keep_input(value, program.inputs[value].name) : keep_statement(value);
    }
    for (const Output& output : program.outputs) keep_output(output);
    for (std::size_t n = 0; n < to_.inputs.size(); ++n) {
      if (lacks_its_output(to_.program, n)) to_.program.add_output(to_.program.inputs[n].name, n);
    }
    return std::move(to_);
  }

 private:
  void keep_input(std::size_t n, std::string name) {
    if (!numbers_.emplace(n, to_.inputs.size()).second) return;
    to_.program.add(from_.program.inputs[n]);
    to_.program.inputs.back().name = std::move(name);
    to_.inputs.push_back(std::move(from_.inputs[n]));
    to_.input_views.push_back(from_.input_views[n]);
  }

  void keep_statement(std::size_t value) {
    const Statement& statement = *from_.program.statement_for(value);
    numbers_[value] =
        to_.program.apply(*statement.operation, renumbered(statement.operands), statement.options).source;
  }

  void keep_output(const Output& output) {
    to_.program.add_output(output.name, renumbered(output.components));
    Output& added = to_.program.outputs.back();
    if (to_.program.written_input_behind(to_.program.outputs.size() - 1)) return;
    added.strided = output.strided;
    added.route = output.route;
    if (from_.program.is_elementwise()) added.rank = std::max(added.rank, output.rank);
  }

  [[nodiscard]] std::vector<Expr> renumbered(std::vector<Expr> exprs) const {
    for (Expr& expr : exprs) {
      if (expr.operation == nullptr) expr.source = numbers_.at(expr.source);
      expr.operands = renumbered(std::move(expr.operands));
    }
    return exprs;
  }

  Trial& from_;
  Trial to_;
  std::map<std::size_t, std::size_t> numbers_;  // the new one for each old one
};

}  // namespace

Expr add_array(Trial& trial, Type type, const Shape& shape, Column values, unsigned components) {
  Program& program = trial.program;
  const std::size_t number = program.inputs.size();
  program.change_each_expr([&](Expr& expr) { shift_results(expr, number); });
  std::size_t letter = number;
  while (std::ranges::count(program.inputs, name_of_input(letter), &Input::name) != 0) ++letter;
  // Between statements, it may be broadcast.
  program.inputs.push_back({.name = name_of_input(letter),
                            .type = type,
                            .components = components,
                            .strided = program.statements.size() > 1,
                            .rank = static_cast<unsigned>(shape.size())});
  trial.input_views.push_back(dense_view(shape, trial.buffer_count()));
  trial.inputs.push_back(std::move(values));
  return program.read(number);
}

Trial tidied(Trial trial, const Trial& before) {
  Trial tidy = Rebuilder(trial).rebuilt();
  place_outputs_like(tidy, before);
  return tidy;
}

}  // namespace lockstep
