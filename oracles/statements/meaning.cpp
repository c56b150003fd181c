#include "oracles/statements/meaning.hpp"

#include <algorithm>
#include <map>

namespace lockstep {

bool Task::require_exact(std::size_t operand) {
  is_safe = is_safe && operands[operand].is_exact();
  return is_safe;
}

Marks Task::marked(Conditions met, Marks marks) const {
  const auto may_hold = [&](const DialectRule* rule) {
    return rule->conditions == 0 || (rule->conditions & met) != 0;
  };
  for (const Promise& promise : promises) {
    if (!promise.bounds.empty() || std::ranges::any_of(promise.conditional_bounds, may_hold) ||
        std::ranges::any_of(promise.computed, may_hold))
      marks |= mark::unjudged(mark::kInexactInside);
    // Whether a partial result falls in a range depends on the grouping, and there it may be anything.
    constexpr Marks kMayBeInRange = mark::kOrderMatters | mark::kInexactInside;
    for (const DialectRule* rule : promise.undefined) {
      if (may_hold(rule)) marks |= rule->range ? mark::unjudged(kMayBeInRange) : mark::of_rule(*rule);
    }
  }
  return marks;
}

const StatementMeaning& meaning_of(const StatementKind& kind) {
  static const std::map<const StatementKind*, const StatementMeaning*> kAll{
#define LOCKSTEP_KIND(name) {&kinds::name, &meanings::name},
#include "statement_kinds.inc"
#undef LOCKSTEP_KIND
  };
  return *kAll.at(&kind);
}

Elements run_of(std::uint64_t first, std::uint64_t count, std::uint64_t step) {
  Elements elements(count);
  for (std::uint64_t k = 0; k < count; ++k) elements[k] = first + (k * step);
  return elements;
}

}  // namespace lockstep
