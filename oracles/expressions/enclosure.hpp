#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "oracles/expressions/evaluate.hpp"
#include "oracles/values/value_range.hpp"

namespace lockstep {

// All the results that a dialect accepts for some intervals of operands, and perhaps more.
struct Enclosure {
  ValueRange range;
  Marks marks = 0;  // kJumps; and kUndefined, if some operation on the way may be
  // If it has gaps, the intervals between them, in order. `range` is the shortest interval with them all.
  std::vector<ValueRange> parts;

  // Of one interval at least.
  static Enclosure union_of(std::vector<ValueRange> ranges, Marks marks = 0);

  [[nodiscard]] std::span<const ValueRange> ranges() const {
    return parts.empty() ? std::span(&range, 1) : std::span(parts);
  }

  // If so it would pass any value, and judges none.
  [[nodiscard]] bool holds_every_number() const;

  // Whether the range is so narrow that a value in it says something. `seen` is how finely it was seen.
  [[nodiscard]] bool is_tight(const ValueRange& seen) const;
};

// One for each of some elements.
using Enclosures = std::vector<Enclosure>;

// Interval arithmetic over one element-wise tree. The ends come from the oracle.
class Encloser {
 public:
  // Gives the values that are stored for one of the tree's leaves.
  using Leaves = std::function<Enclosures(const Expr& leaf)>;

  Encloser(const Expr& tree, const Program& program, const Dialect& dialect, Use use = Use::Stored);

  [[nodiscard]] Enclosures enclose(const Leaves& leaves) const { return enclose(tree_, leaves); }

 private:
  struct Step {
    Program alone;  // the operation, on arrays
    Promise promise;
    bool may_be_unrounded = false;  // when the next one takes its result
  };

  [[nodiscard]] Enclosures enclose(const Expr& expr, const Leaves& leaves) const;
  [[nodiscard]] Enclosures apply(const Expr& node, const std::vector<Enclosures>& operands) const;

  const Expr& tree_;
  const Program& program_;
  const Dialect& dialect_;
  std::map<const Expr*, Step> steps_;
};

}  // namespace lockstep
