#include "oracles/statements/places.hpp"

#include <algorithm>
#include <array>

#include "oracles/expressions/meaning.hpp"

namespace lockstep {

// Of all elements together. Each costs the result an interval.
constexpr std::uint64_t kMostOtherPlaces = std::uint64_t{1} << 22U;

bool require_places_inside(Task& task, bool may_be_several) {
  const Accepted& places = task.operands[1];
  const auto is_inside = [&](Bits place) {
    return !is_negative(places.type, place) && place < task.operands[0].count();
  };
  std::uint64_t choices = 0;
  const auto are_inside = [&](const Accepted::Other& other) {
    choices += other.range.last - other.range.first + 1;
    return is_inside(other.range.low()) && is_inside(other.range.high()) && choices <= kMostOtherPlaces;
  };
  task.is_safe = (may_be_several ? places.tolerances.empty() && std::ranges::all_of(places.others, are_inside)
                                 : task.require_exact(1)) &&
                 std::ranges::all_of(places.right, is_inside);
  return task.is_safe;
}

std::map<Bits, Elements> updates_by_place(const Task& task) {
  std::map<Bits, Elements> groups;
  for (std::uint64_t i = 0; i < task.count(); ++i) groups[task.operands[1].right[i]].push_back(i);
  return groups;
}

Sources updates_of(const Task& task, Bits place) {
  Elements elements = run_of(0, task.count());
  std::erase_if(elements, [&](std::uint64_t element) { return task.operands[1].right[element] != place; });
  return {elements, {place}};
}

bool accumulates(const Task& task) {
  return std::ranges::count(operations(), task.operation().combines, &Operation::name) != 0;
}

Bits after_update(const Task& task, Bits old, std::uint64_t element) {
  const std::string_view combines = task.operation().combines;
  const Bits value = task.operands.back().right[element];
  if (combines == "store" || combines == "exch") return value;
  if (combines == "cas") return old == task.operands[2].right[element] ? value : old;
  if (combines == "inc") return old >= value ? 0 : old + 1;
  if (combines == "dec") return old == 0 || old > value ? value : old - 1;
  return answer_of(operation_named(combines), task.type, task.type, std::array{old, value}).bits;
}

}  // namespace lockstep
