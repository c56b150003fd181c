#include "oracles/statements/fold.hpp"
#include "program/lines.hpp"

namespace lockstep {
namespace {

void answer(Task& task) {
  const Lines lines = lines_of(task.statement, task.shape);
  for (std::uint64_t line = 0; line < lines.count; ++line) {
    Fold fold(task);
    for (std::uint64_t k = 0, at = lines.start(line); k < lines.length; ++k, at += lines.step)
      fold.add(task.operands[0], at);
    fold.put(task.result, line);
    // Libraries raise an error for the least of nothing.
    if (lines.length == 0 && !task.result.is_judged(line)) task.is_safe = false;
  }
}

Sources depends_on(const Task& task, std::uint64_t element) {
  const Lines lines = lines_of(task.statement, task.shape);
  return {run_of(lines.start(element), lines.length, lines.step)};
}

}  // namespace

constinit const StatementMeaning meanings::reduce{.answer = answer,
                                                  .depends_on = depends_on,
                                                  .passes_marks = true,
                                                  .why_unsafe = "it has no elements to choose from"};

}  // namespace lockstep
