#include <algorithm>
#include <map>

#include "oracles/statements/places.hpp"

namespace lockstep {
namespace {

// In the order of the elements. The table is updated as by a scatter, whose marks say whether a sum is exact.
void answer(Task& task) {
  const Accepted before = task.operands[0];
  const bool is_exact = std::ranges::all_of(task.operands, &Accepted::is_exact);
  meanings::scatter.answer(task);
  if (!task.is_safe) return;
  // Only what is an output as it stands can be followed to another order.
  const bool is_followed = task.program.sole_statement() != nullptr;
  for (const auto& [place, group] : updates_by_place(task)) {
    Marks marks = before.marks[place] | (accumulates(task) ? task.operands[0].marks[place] : 0);
    // A NaN's bits may change at each step, so that no chain of them can be followed. Nor can one of
    // intervals.
    if ((marks & (mark::kSpecial | mark::kReasons)) != 0 || !is_exact || (!is_followed && group.size() > 1))
      marks |= mark::unjudged(mark::kOrderMatters);
    Bits held = before.right[place];
    for (const std::uint64_t i : group) {
      task.result.right[i] = held;
      task.result.marks[i] = marks;
      held = after_update(task, held, i);
    }
  }
}

Sources depends_on(const Task& task, std::uint64_t element) {
  return updates_of(task, task.operands[1].right[element]);
}

// Each element is a step from what it found to what it left. They fit an order if one walk from the first
// value takes them all: so none is out of its reach, and it leaves no value more often than it gets there.
bool fits_an_order(const Task& task, Bits first, const Elements& group, const Column& found) {
  std::multimap<Bits, Bits> steps;
  std::map<Bits, std::int64_t> arrivals{{first, 1}};
  for (const std::uint64_t i : group) {
    ++arrivals[steps.emplace(found[i], after_update(task, found[i], i))->second];
    --arrivals[found[i]];
  }
  for (Column reached{first}; !reached.empty();) {
    const auto [from, to] = steps.equal_range(reached.back());
    reached.pop_back();
    for (auto step = from; step != to; ++step) reached.push_back(step->second);
    steps.erase(from, to);
  }
  return steps.empty() && std::ranges::all_of(arrivals, [](const auto& one) { return one.second >= 0; });
}

void follow(const Task& task, const Column& actual, Column& right) {
  for (const auto& [place, group] : updates_by_place(task)) {
    if (!fits_an_order(task, task.operands[0].right[place], group, actual)) continue;
    for (const std::uint64_t i : group) right[i] = actual[i];
  }
}

}  // namespace

constinit const StatementMeaning meanings::fetch{
    .answer = answer,
    .depends_on = depends_on,
    .follow = follow,
    .why_unsafe = "an index may be outside its table, or may have several values"};

}  // namespace lockstep
