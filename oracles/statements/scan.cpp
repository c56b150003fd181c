#include "oracles/statements/fold.hpp"
#include "program/lines.hpp"

namespace lockstep {
namespace {

void answer(Task& task) {
  const Lines lines = lines_of(task.statement, task.shape);
  const bool leaves_out = is_exclusive(task.operation());
  for (std::uint64_t line = 0; line < lines.count; ++line) {
    Fold fold(task);
    for (std::uint64_t k = 0, at = lines.start(line); k < lines.length; ++k, at += lines.step) {
      if (leaves_out) fold.put(task.result, at);
      fold.add(task.operands[0], at);
      if (!leaves_out) fold.put(task.result, at);
    }
  }
}

Sources depends_on(const Task& task, std::uint64_t element) {
  const Lines lines = lines_of(task.statement, task.shape);
  const std::uint64_t before = element / lines.step % lines.length;
  return {run_of(element - (before * lines.step), before + 1, lines.step)};
}

}  // namespace

constinit const StatementMeaning meanings::scan{
    .answer = answer, .depends_on = depends_on, .passes_marks = true};

}  // namespace lockstep
