// Reductions and scans.

#include "oracles/statements/accumulator.hpp"
#include "oracles/statements/task.hpp"

namespace lockstep {

void answer_fold(const RootTask& task, Expected& expected) {
  const Operation& operation = *task.root.operation;
  const Lines lines = lines_of(task.question.program, task.question.shape);
  const auto put = [&](std::uint64_t at, const Accumulator& so_far) {
    const Accumulator::Total total = so_far.total();
    expected.outputs[0][at] = total.bits;
    expected.marks[at] = task.marked(total.conditions, total.marks);
    // A sum may start from +0, or from its first term.
    if (total.is_of_negative_zeros) expected.latitudes[0].others.emplace_back(at, Leeway{});
  };
  for (std::uint64_t line = 0; line < lines.count; ++line) {
    Accumulator accumulator(operation.combines, task.type);
    for (std::uint64_t k = 0, at = line * lines.apart; k < lines.length; ++k, at += lines.step) {
      if (operation.signature == Signature::ExclusiveScan) put(at, accumulator);
      accumulator.add(task.operands[0][at]);
      if (operation.signature == Signature::Scan) put(at, accumulator);
    }
    if (operation.signature != Signature::Reduction) continue;
    put(line, accumulator);
    // Libraries raise an error for the least of nothing.
    if (lines.length == 0 && (expected.marks[line] & mark::kUndefined) != 0) expected.is_safe = false;
  }
}

}  // namespace lockstep
