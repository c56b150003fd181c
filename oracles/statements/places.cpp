// Gathers, scatters and atomics.

#include <algorithm>
#include <map>
#include <set>

#include "oracles/expressions/meaning.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/statements/accumulator.hpp"
#include "oracles/statements/task.hpp"

namespace lockstep {
namespace {

using Elements = std::vector<std::uint64_t>;

bool stays_inside(const RootTask& task) {
  return std::ranges::all_of(task.operands[1], [&](Bits place) {
    return !is_negative(task.root.operands[1].type, place) && place < task.table().size();
  });
}

std::map<Bits, Elements> by_place(const RootTask& task) {
  std::map<Bits, Elements> groups;
  for (std::uint64_t i = 0; i < task.count; ++i) groups[task.operands[1][i]].push_back(i);
  return groups;
}

// What one element leaves where it found `old`.
Bits after(const RootTask& task, Bits old, std::uint64_t element) {
  const std::string_view combines = task.root.operation->combines;
  const Bits value = task.operands.back()[element];
  if (combines == "store" || combines == "exch") return value;
  if (combines == "cas") return old == task.operands[2][element] ? value : old;
  if (combines == "inc") return old >= value ? 0 : old + 1;
  if (combines == "dec") return old == 0 || old > value ? value : old - 1;
  return answer_of(operation_named(combines), task.type, task.type, std::array{old, value}).bits;
}

// All that can be left at a place, the likeliest first. Nothing, if that is too many to say.
Column outcomes_of(const RootTask& task, Bits first, const Elements& group) {
  const std::string_view combines = task.root.operation->combines;
  Column values;
  for (const std::uint64_t i : group) values.push_back(task.operands.back()[i]);
  if (combines == "inc" || combines == "dec") {
    if (std::ranges::count(values, values[0]) != std::ssize(values)) return {};
    for (const std::uint64_t i : group) first = after(task, first, i);
    return {first};
  }
  if (combines != "cas") return values;
  const std::set<Bits> written(values.begin(), values.end());
  Column winners;
  for (const std::uint64_t i : group) {
    if (written.contains(task.operands[2][i])) return {};
    if (task.operands[2][i] == first) winners.push_back(task.operands[3][i]);
  }
  return winners.empty() ? Column{first} : winners;
}

Accumulator::Total total_of(const RootTask& task, Bits first, const Elements& group) {
  Accumulator accumulator(task.root.operation->combines, task.type);
  accumulator.add(first);
  for (const std::uint64_t i : group) accumulator.add(task.operands[2][i]);
  Accumulator::Total total = accumulator.total();
  total.marks = task.marked(total.conditions, total.marks);
  return total;
}

bool accumulates(const RootTask& task) {
  return std::ranges::count(operations(), task.root.operation->combines, &Operation::name) != 0;
}

void answer_place(const RootTask& task, Bits place, const Elements& group, Expected& expected) {
  Bits& result = expected.outputs[0][place];
  if (accumulates(task)) {
    const Accumulator::Total total = total_of(task, result, group);
    result = total.bits;
    expected.marks[place] = total.marks;
    return;
  }
  const Column outcomes = outcomes_of(task, result, group);
  expected.marks[place] = task.marked(0, outcomes.empty() ? mark::unjudged(mark::kOrderMatters) : 0);
  if (!outcomes.empty()) result = outcomes[0];
  for (std::size_t n = 1; n < outcomes.size(); ++n)
    expected.latitudes[0].others.emplace_back(place, Leeway{outcomes[n]});
}

// In the order of the elements.
void answer_fetches(const RootTask& task, Bits place, const Elements& group, Expected& expected) {
  Bits held = task.table()[place];
  std::uint8_t marks = accumulates(task) ? total_of(task, held, group).marks : 0;
  // A NaN's bits may change at each step, so that no chain of them can be followed.
  if ((marks & mark::kSpecial) != 0) marks |= mark::unjudged(mark::kOrderMatters);
  for (const std::uint64_t i : group) {
    expected.outputs[0][i] = held;
    expected.marks[i] = marks;
    held = after(task, held, i);
  }
}

// Each element is a step from what it found to what it left. They fit an order if one walk from the first
// value takes them all: so none is out of its reach, and it leaves no value more often than it gets there.
bool fits_an_order(const RootTask& task, Bits first, const Elements& group, const Column& found) {
  std::multimap<Bits, Bits> steps;
  std::map<Bits, std::int64_t> arrivals{{first, 1}};
  for (const std::uint64_t i : group) {
    ++arrivals[steps.emplace(found[i], after(task, found[i], i))->second];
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

}  // namespace

void answer_gather(const RootTask& task, Expected& expected) {
  expected.is_safe = stays_inside(task);
  for (std::uint64_t i = 0; i < task.count && expected.is_safe; ++i) {
    expected.outputs[0][i] = task.table()[task.operands[1][i]];
    expected.marks[i] = mark::of_value(task.type, expected.outputs[0][i], true);
  }
}

void answer_scatter(const RootTask& task, Expected& expected) {
  expected.is_safe = stays_inside(task);
  if (!expected.is_safe) return;
  const bool fetches = task.root.operation->signature == Signature::Fetch;
  if (!fetches) expected.outputs[0] = task.table();
  for (const auto& [place, group] : by_place(task))
    (fetches ? answer_fetches : answer_place)(task, place, group, expected);
}

void follow_fetches(const RootTask& task, const Column& actual, Column& expected) {
  for (const auto& [place, group] : by_place(task)) {
    if (!fits_an_order(task, task.table()[place], group, actual)) continue;
    for (const std::uint64_t i : group) expected[i] = actual[i];
  }
}

}  // namespace lockstep
