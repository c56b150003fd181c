#include "oracles/statements/meaning.hpp"

namespace lockstep {
namespace {

TensorView stretched_value(const Task& task) { return dense_view(task.shape).broadcast_to(task.table_shape); }

void answer(Task& task) { task.operands[0] = task.operands[1].picked(stretched_value(task).places()); }

Sources depends_on(const Task& task, std::uint64_t element) {
  return {{stretched_value(task).place(element)}};
}

}  // namespace

constinit const StatementMeaning meanings::assign{
    .answer = answer, .depends_on = depends_on, .passes_marks = true, .only_stores = true};

}  // namespace lockstep
