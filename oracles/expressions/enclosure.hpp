#pragma once

#include <functional>
#include <map>

#include "oracles/expressions/evaluate.hpp"
#include "oracles/values/value_range.hpp"

namespace lockstep {

// All the results that a dialect accepts for some ranges of operands, and perhaps more.
struct Enclosure {
  ValueRange range;
  bool jumps = false;  // whether some operation on the way may be at a step, or has no known bounds

  // Whether the range is so narrow that a value in it says something. `seen` is how finely it was seen.
  [[nodiscard]] bool is_tight(const ValueRange& seen) const;
};

// Interval arithmetic over one element-wise tree. The ends come from the oracle.
class Encloser {
 public:
  // Gives the values that are stored for one of the tree's leaves.
  using Leaves = std::function<ValueRange(const Expr& leaf)>;

  Encloser(const Expr& tree, const Program& program, const Dialect& dialect);

  [[nodiscard]] Enclosure enclose(const Leaves& leaves) const { return enclose(tree_, leaves); }

 private:
  struct Step {
    Program alone;                  // the operation, on arrays
    bool may_be_unrounded = false;  // when the next one takes its result
  };

  [[nodiscard]] Enclosure enclose(const Expr& expr, const Leaves& leaves) const;
  [[nodiscard]] Enclosure apply(const Expr& node, const std::vector<ValueRange>& operands) const;

  const Expr& tree_;
  const Program& program_;
  const Dialect& dialect_;
  std::map<const Expr*, Step> steps_;
};

}  // namespace lockstep
