#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "oracles/expressions/marks.hpp"
#include "oracles/expressions/tolerance.hpp"
#include "oracles/values/value_range.hpp"

namespace lockstep {

// What each value of an array may be: its right value, any within a tolerance of that, or any in some further
// intervals, which may each be one value. If its element's marks say so, it may be anything.
struct Accepted {
  struct Other {
    std::uint64_t at = 0;  // the value's number
    ValueRange range;
  };

  Type type = Type::I32;
  unsigned components = 1;
  Column right;
  std::vector<Marks> marks;  // one for each element
  // One for each value, if the last operation has an error bound, against which reports measure it. Or else
  // none.
  std::vector<Tolerance> tolerances;
  std::vector<Other> others;  // in order, once they are sorted

  // Only those values.
  static Accepted exactly(Type type, Column values, unsigned components = 1);

  [[nodiscard]] std::uint64_t count() const { return marks.size(); }
  [[nodiscard]] bool is_judged(std::uint64_t element) const { return !mark::is_open(marks[element]); }

  // None of these looks at the marks.
  [[nodiscard]] bool accepts(std::uint64_t at, Bits actual) const;
  [[nodiscard]] std::span<const Other> others_at(std::uint64_t at) const;
  [[nodiscard]] std::vector<ValueRange> ranges_at(std::uint64_t at) const;
  [[nodiscard]] ValueRange hull_at(std::uint64_t at) const;  // the shortest interval with them all
  [[nodiscard]] bool is_exact() const { return tolerances.empty() && others.empty(); }

  // Those elements, in that order.
  [[nodiscard]] Accepted picked(std::span<const std::uint64_t> elements) const;
  // Replaces those elements, no two of them the same, with all of `from`.
  void put(std::span<const std::uint64_t> elements, const Accepted& from);
  // Makes one value accept all that a value of another array does. `sort` must follow.
  void also_accept(std::uint64_t at, const Accepted& from, std::uint64_t from_at);

  void sort();
};

struct Expected {
  std::vector<Accepted> outputs;
  // Whether the program may be launched as it is. An element-wise one always may, once its undefined elements
  // are replaced.
  bool is_safe = true;
  std::string why_unsafe;

  [[nodiscard]] std::vector<Column> right_values() const;
  // Those of all elements together.
  [[nodiscard]] Marks all_marks() const;
};

}  // namespace lockstep
