#include "oracles/expressions/accepted.hpp"

#include <algorithm>
#include <utility>

#include "oracles/floats/format.hpp"

namespace lockstep {

Accepted Accepted::exactly(Type type, Column values, unsigned components) {
  const std::size_t elements = values.size() / components;
  return {type, components, std::move(values), std::vector<Marks>(elements)};
}

std::span<const Accepted::Other> Accepted::others_at(std::uint64_t at) const {
  return std::ranges::equal_range(others, at, {}, &Other::at);
}

bool Accepted::accepts(std::uint64_t at, Bits actual) const {
  return same_value(type, right[at], actual) ||
         (!tolerances.empty() && admits(tolerances[at], type, actual)) ||
         std::ranges::any_of(others_at(at), [&](const Other& other) { return other.range.holds(actual); });
}

std::vector<ValueRange> Accepted::ranges_at(std::uint64_t at) const {
  std::vector<ValueRange> ranges =
      ranges_of(tolerances.empty() ? Tolerance{right[at]} : tolerances[at], type);
  for (const Other& other : others_at(at)) ranges.push_back(other.range);
  return ranges;
}

ValueRange Accepted::hull_at(std::uint64_t at) const {
  ValueRange hull = ValueRange::of(type, right[at]);
  if (is_exact()) return hull;
  for (const ValueRange& range : ranges_at(at)) hull.add(range);
  return hull;
}

void Accepted::also_accept(std::uint64_t at, const Accepted& from, std::uint64_t from_at) {
  if (from.is_exact() && from.right[from_at] == right[at]) return;
  for (const ValueRange& range : from.ranges_at(from_at)) {
    if (!range.is_single() || !range.holds(right[at])) others.push_back({at, range});
  }
}

Accepted Accepted::picked(std::span<const std::uint64_t> elements) const {
  Accepted part = exactly(type, Column(elements.size() * components), components);
  for (std::uint64_t i = 0; i < elements.size(); ++i) {
    part.marks[i] = marks[elements[i]];
    for (std::uint64_t at = i * components, from = elements[i] * components; at < (i + 1) * components;
         ++at, ++from) {
      part.right[at] = right[from];
      part.also_accept(at, *this, from);
    }
  }
  return part;
}

void Accepted::put(std::span<const std::uint64_t> elements, const Accepted& from) {
  std::vector<bool> is_replaced(count());
  for (const std::uint64_t element : elements) is_replaced[element] = true;
  for (std::uint64_t at = 0; at < tolerances.size(); ++at) {
    for (const ValueRange& range : ranges_of(tolerances[at], type)) others.push_back({at, range});
  }
  tolerances.clear();
  std::erase_if(others, [&](const Other& other) { return is_replaced[other.at / components]; });
  for (std::uint64_t i = 0; i < elements.size() * components; ++i) {
    const std::uint64_t at = (elements[i / components] * components) + (i % components);
    marks[at / components] = from.marks[i / components];
    right[at] = from.right[i];
    also_accept(at, from, i);
  }
  sort();
}

void Accepted::sort() {
  std::ranges::sort(others, {}, [](const Other& other) { return std::pair(other.at, other.range.first); });
}

std::vector<Column> Expected::right_values() const {
  std::vector<Column> columns(outputs.size());
  std::ranges::transform(outputs, columns.begin(), &Accepted::right);
  return columns;
}

Marks Expected::all_marks() const {
  Marks all = 0;
  for (const Accepted& output : outputs) {
    for (const Marks marks : output.marks) all |= mark::is_open(marks) ? marks : marks & ~mark::kReasons;
  }
  return all;
}

}  // namespace lockstep
