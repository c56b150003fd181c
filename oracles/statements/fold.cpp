#include "oracles/statements/fold.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace lockstep {

Fold::Fold(const Task& task)
    : task_(task),
      flushes_(std::ranges::any_of(task.promises, &Promise::flushes_operands)),
      exact_(task.operation().combines, task.type) {
  const bool rounds = is_float(task.type) && is_among(task.operation().combines, "add sub mul");
  if (rounds || flushes_ || !std::ranges::all_of(task.operands, &Accepted::is_exact))
    bounds_.emplace(task.operation().combines, task.type, flushes_);
}

void Fold::add(const Accepted& operand, std::uint64_t at) {
  exact_.add(operand.right[at]);
  inexact_ |= operand.marks[at] & (mark::kUndefined | mark::kJumps);
  if (!operand.is_judged(at)) inexact_ |= operand.marks[at] & mark::kReasons;
  if (!bounds_) return;
  const ValueRange range = operand.hull_at(at);
  if (!range.is_single()) inexact_ |= mark::kInexactInside;
  bounds_->add(range);
}

void Fold::put(Accepted& result, std::uint64_t at) const {
  Accumulator::Total total = exact_.total();
  result.right[at] = total.bits;
  // A sum may start from +0, or from its first term. An atomic always starts from its table's value.
  if (total.is_of_negative_zeros && !task_.statement.takes_array())
    result.others.push_back({at, ValueRange::of(result.type, 0)});
  Marks marks = total.marks | inexact_;
  if (flushes_ && (marks & mark::kSubnormal) != 0) marks |= mark::kInexactInside;
  if ((marks & mark::kReasons) != 0 && bounds_) {
    std::vector<ValueRange> ranges = bounds_->total();
    // The real result lies between the neighbours of the rounded ones.
    if (task_.may_be_unrounded && is_among(task_.operation().combines, "add mul")) {
      for (ValueRange& range : ranges) range.widen(1);
    }
    if (ranges.empty()) marks |= mark::kUndefined;
    for (const ValueRange& range : ranges) {
      total.conditions |=
          when(range.has_nan && !is_among(task_.operation().combines, "add sub mul"), condition::kNanOperand);
      if (range != ValueRange::of(result.type, total.bits)) result.others.push_back({at, range});
    }
  }
  result.marks[at] = task_.marked(total.conditions, marks);
}

}  // namespace lockstep
