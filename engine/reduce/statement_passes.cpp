// Passes that drop outputs and statements. Whatever is then of no use goes with them.

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "engine/reduce/freeze.hpp"
#include "engine/reduce/reducer.hpp"
#include "engine/trial/rewrite.hpp"
#include "program/statement.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

// Its statements, its outputs' components, and the operations in those.
std::array<std::size_t, 3> sizes_of(const Program& program) {
  std::array<std::size_t, 3> sizes{program.statements.size()};
  for (const Output& output : program.outputs) {
    sizes[1] += output.components.size();
    for (const Expr& component : output.components) sizes[2] += size_of(component);
  }
  return sizes;
}

// An input that is still written stays an output, so a change may come to nothing.
bool offer(Reducer& reducer, const std::function<void(Trial&)>& change) {
  return reducer.offer([&] {
    const Program& before = reducer.trial().program;
    Trial trial = reducer.trial();
    change(trial);
    trial = tidied(std::move(trial), reducer.trial());
    if (sizes_of(trial.program) >= sizes_of(before)) throw Error("nothing was dropped");
    return trial;
  });
}

void redirect(Expr& expr, std::size_t from, std::size_t to) {
  if (expr.operation == nullptr && expr.source == from) expr.source = to;
  for (Expr& operand : expr.operands) redirect(operand, from, to);
}

// Makes all that reads one statement's result read another value, and stops that statement from writing.
void replace_result(Program& program, std::size_t statement, std::size_t value) {
  program.change_each_expr([&](Expr& expr) { redirect(expr, program.inputs.size() + statement, value); });
  program.statements[statement].operation = kinds::map.operations.data();
}

std::vector<Expr> components_of(const Program& program, std::size_t value) {
  std::vector<Expr> components;
  for (unsigned c = 0; c < program.value(value).components; ++c) components.push_back(program.read(value, c));
  return components;
}

// Tries each statement in turn, and starts again after each step.
void at_each_statement(Reducer& reducer, bool last_first, const std::function<bool(std::size_t)>& step) {
  for (std::size_t n = 0; n < reducer.trial().program.statements.size();)
    n = step(last_first ? reducer.trial().program.statements.size() - 1 - n : n) ? 0 : n + 1;
}

void keep_one_output(Reducer& reducer) {
  const Mismatch wrong = reducer.mismatch() == nullptr ? Mismatch() : *reducer.mismatch();
  const auto keep = [&](bool one_component) {
    return offer(reducer, [&](Trial& trial) {
      Output output = trial.program.outputs[wrong.output];
      if (one_component) output.components = {output.components[wrong.component]};
      trial.program.outputs = {std::move(output)};
    });
  };
  if (!keep(true) && reducer.trial().program.outputs[wrong.output].components.size() > 1) keep(false);
}

// The program ends at a statement's result, or at one of its operands.
void stop_early(Reducer& reducer) {
  at_each_statement(reducer, false, [&](std::size_t n) {
    const auto end_with = [&](std::size_t statements, const std::vector<Expr>& components) {
      return offer(reducer, [&](Trial& trial) {
        trial.program.statements.resize(statements);
        trial.program.outputs.clear();
        trial.program.add_output(std::string(kOutputName), components);
      });
    };
    const Program program = reducer.trial().program;
    const auto ends_at = [&](const Expr& operand) {
      return operand.operation != nullptr && end_with(n, {operand});
    };
    return std::ranges::any_of(program.statements[n].operands, ends_at) ||
           end_with(n + 1, components_of(program, program.inputs.size() + n));
  });
}

// Its first operand takes its place, if that is a value of the same type.
void skip_statements(Reducer& reducer) {
  at_each_statement(reducer, true, [&](std::size_t n) {
    const Statement& statement = reducer.trial().program.statements[n];
    const Expr first = statement.operands[0];
    return first.operation == nullptr && first.type == statement.result.type &&
           offer(reducer, [&](Trial& trial) { replace_result(trial.program, n, first.source); });
  });
}

void freeze_statements(Reducer& reducer) {
  at_each_statement(reducer, true, [&](std::size_t n) {
    return offer(reducer, [&](Trial& trial) {
      const Expr frozen =
          add_frozen(trial, n + 1, components_of(trial.program, trial.program.inputs.size() + n));
      replace_result(trial.program, n, frozen.source);
    });
  });
}

constexpr auto kPasses = std::to_array<ReducerPass>({{"keep-one-output", keep_one_output},
                                                     {"stop-early", stop_early},
                                                     {"skip-statements", skip_statements},
                                                     {"freeze-statements", freeze_statements}});

}  // namespace

std::span<const ReducerPass> statement_passes() { return kPasses; }

}  // namespace lockstep
