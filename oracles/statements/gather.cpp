#include "oracles/statements/places.hpp"

namespace lockstep {
namespace {

void answer(Task& task) {
  if (!require_places_inside(task, true)) return;
  const Accepted& table = task.operands[0];
  const Accepted& places = task.operands[1];
  Accepted& result = task.result;
  result = table.picked(places.right);
  for (std::uint64_t i = 0; i < task.count(); ++i)
    result.marks[i] |= mark::of_value(task.type, result.right[i], true);
  for (const auto& [i, range] : places.others) {
    for (Bits place = range.low(); place <= range.high(); ++place) {
      result.also_accept(i, table, place);
      result.marks[i] |= table.marks[place] | mark::kInexactInside | mark::kJumps;
    }
  }
}

Sources depends_on(const Task& task, std::uint64_t element) {
  return {{element}, {task.operands[1].right[element]}};
}

}  // namespace

constinit const StatementMeaning meanings::gather{
    .answer = answer, .depends_on = depends_on, .why_unsafe = "an index may be outside its table"};

}  // namespace lockstep
