#include "oracles/programs/answer.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include <fmt/core.h>

#include "oracles/programs/interpreter.hpp"

namespace lockstep {
namespace {

// Why the oracle, and not the dialect, leaves a task's operands open or cannot use them.
Marks reasons_against(const Task& task) {
  Marks reasons = 0;
  for (const Accepted& operand : task.operands) {
    for (const Marks marks : operand.marks) reasons |= marks & mark::kReasons;
    if (!operand.is_exact()) reasons |= mark::kInexactInside;
  }
  return reasons;
}

// One result depends on whatever is undefined. Among several, some may only be left out with it.
void leave_unjudged(Expected& expected, Marks reasons) {
  for (Accepted& output : expected.outputs) {
    const bool is_alone = expected.outputs.size() == 1 && output.count() == 1;
    std::ranges::replace_if(output.marks, std::not_fn(mark::is_open),
                            mark::unjudged(reasons == 0 && !is_alone ? mark::kCutOff : reasons));
  }
}

// Places in buffers, whose values are wanted as they are at some point of a program.
class Wanted {
 public:
  explicit Wanted(const std::vector<TensorView>& views) : views_(views) {}

  void add(std::span<const Expr> exprs, const Shape& shape, const Elements& elements) {
    for (const std::size_t value : values_read_by(exprs)) {
      const TensorView view = views_[value].broadcast_to(shape);
      for (const std::uint64_t element : elements) places_[view.buffer].insert(view.place(element));
    }
  }

  // Those elements of a value whose places are wanted.
  Elements among(std::size_t value) {
    Elements found;
    const std::set<std::uint64_t>& wanted = places_[views_[value].buffer];
    const Elements places = wanted.empty() ? Elements() : views_[value].places();
    for (std::uint64_t element = 0; element < places.size(); ++element) {
      if (wanted.contains(places[element])) found.push_back(element);
    }
    return found;
  }

  // From after a statement to before it.
  void step_back(const Task& task, std::size_t result) {
    const Statement& statement = task.statement;
    const auto depends_on = meaning_of(statement.kind()).depends_on;
    if (depends_on == nullptr) return;
    const std::span<const Expr> table = std::span(statement.operands).first(statement.takes_array() ? 1 : 0);
    // What a fetch leaves in its table is not its result, and may come from any element.
    if (statement.kind().first == FirstOperand::Written && !statement.kind().result_aliases_first &&
        !among(table[0].source).empty())
      add(statement.element_operands(), task.shape, run_of(0, task.count()));
    const Elements results = among(result);
    for (const std::uint64_t element : results)
      places_[views_[result].buffer].erase(views_[result].place(element));
    for (const std::uint64_t element : results) {
      const Sources behind = depends_on(task, element);
      add(statement.element_operands(), task.shape, behind.elements);
      add(table, task.table_shape, behind.table);
    }
  }

 private:
  const std::vector<TensorView>& views_;
  std::map<std::size_t, std::set<std::uint64_t>> places_;
};

}  // namespace

Expected answer(const Trial& trial, const Dialect& dialect, OracleOptions options,
                const Uncertain& uncertain) {
  if (trial.is_by_element() && uncertain.empty())
    return evaluate(trial.program, trial.inputs, trial.count(), dialect, options);
  Interpreter interpreter(trial, dialect, options, uncertain);
  std::string why_unsafe;
  Marks reasons = 0;
  for (std::size_t n = 0; n < trial.program.statements.size(); ++n) {
    Task task = interpreter.task_for(n);
    const std::string_view why =
        task.is_safe ? meaning_of(task.statement.kind()).why_unsafe : "an operand may be undefined";
    interpreter.perform(n, task);
    if (task.is_safe || !why_unsafe.empty()) continue;
    reasons = reasons_against(task);
    why_unsafe = fmt::format("in {}, {}", task.operation().name, why);
  }
  Expected expected = interpreter.outputs();
  if (!why_unsafe.empty()) {
    expected.is_safe = false;
    expected.why_unsafe = std::move(why_unsafe);
  }
  if (!expected.is_safe) leave_unjudged(expected, reasons);
  return expected;
}

bool is_judged_as_a_whole(const Program& program) {
  const Statement* statement = program.sole_statement();
  return statement != nullptr && meaning_of(statement->kind()).follow != nullptr;
}

void follow_order(const Trial& trial, const std::vector<Column>& actual, Expected& expected) {
  if (!is_judged_as_a_whole(trial.program) || !expected.is_safe) return;
  const Dialect exact;
  const Task task = Interpreter(trial, exact, {}, {}).task_for(0);
  meaning_of(task.statement.kind()).follow(task, actual[0], expected.outputs[0].right);
}

std::vector<Elements> elements_behind(const Trial& trial, std::size_t output, std::uint64_t element) {
  const Program& program = trial.program;
  std::vector<Elements> behind(program.inputs.size());
  if (trial.is_by_element()) {
    for (std::size_t n = 0; n < behind.size(); ++n) behind[n] = {program.inputs[n].has_shape() ? element : 0};
    return behind;
  }
  const Dialect exact;
  Interpreter interpreter(trial, exact, {}, {});
  std::vector<Task> tasks;
  for (std::size_t n = 0; n < program.statements.size(); ++n)
    interpreter.perform(n, tasks.emplace_back(interpreter.task_for(n)));
  Wanted wanted(interpreter.views());
  wanted.add(program.outputs[output].components, trial.output_views[output].shape, {element});
  for (std::size_t n = tasks.size(); n-- > 0;) {
    if (tasks[n].is_safe) wanted.step_back(tasks[n], program.inputs.size() + n);
  }
  for (std::size_t n = 0; n < behind.size(); ++n) behind[n] = wanted.among(n);
  return behind;
}

}  // namespace lockstep
