#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "oracles/statements/fold.hpp"
#include "oracles/statements/places.hpp"

namespace lockstep {
namespace {

// All that inc, dec or cas can leave at a place, the likeliest first. Nothing, if that is too many to say.
Column outcomes_of(const Task& task, Bits first, const Elements& group) {
  const std::string_view combines = task.operation().combines;
  Column values;
  for (const std::uint64_t i : group) values.push_back(task.operands.back().right[i]);
  if (combines == "inc" || combines == "dec") {
    if (std::ranges::count(values, values[0]) != std::ssize(values)) return {};
    for (const std::uint64_t i : group) first = after_update(task, first, i);
    return {first};
  }
  const std::set<Bits> written(values.begin(), values.end());
  Column winners;
  for (const std::uint64_t i : group) {
    if (written.contains(task.operands[2].right[i])) return {};
    if (task.operands[2].right[i] == first) winners.push_back(task.operands[3].right[i]);
  }
  return winners.empty() ? Column{first} : winners;
}

void answer_place(const Task& task, Bits place, const Elements& group, Accepted& left, std::uint64_t at) {
  const Accepted& values = task.operands.back();
  if (accumulates(task)) {
    Fold fold(task);
    fold.add(task.operands[0], place);
    for (const std::uint64_t i : group) fold.add(values, i);
    fold.put(left, at);
  } else if (is_among(task.operation().combines, "store exch")) {
    left.right[at] = values.right[group[0]];
    left.marks[at] = task.marked(0, 0);
    for (const std::uint64_t i : group) left.also_accept(at, values, i);
  } else {
    const bool is_exact =
        std::ranges::all_of(task.operands, &Accepted::is_exact) && task.operands[0].is_judged(place);
    const Column outcomes = is_exact ? outcomes_of(task, task.operands[0].right[place], group) : Column();
    left.right[at] = outcomes.empty() ? task.operands[0].right[place] : outcomes[0];
    left.marks[at] = task.marked(0, outcomes.empty() ? mark::unjudged(mark::kOrderMatters) : 0);
    for (std::size_t n = 1; n < outcomes.size(); ++n)
      left.others.push_back({at, ValueRange::of(left.type, outcomes[n])});
  }
}

void answer(Task& task) {
  if (!require_places_inside(task)) return;
  const std::map<Bits, Elements> groups = updates_by_place(task);
  Elements places;
  Accepted left = Accepted::exactly(task.type, Column(groups.size()));
  for (const auto& [place, group] : groups) {
    answer_place(task, place, group, left, places.size());
    places.push_back(place);
  }
  task.operands[0].put(places, left);
}

}  // namespace

constinit const StatementMeaning meanings::scatter{
    .answer = answer,
    .depends_on = updates_of,
    .why_unsafe = "an index may be outside its table, or may have several values"};

}  // namespace lockstep
