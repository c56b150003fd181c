#include <algorithm>
#include <bit>

#include "oracles/statements/fold.hpp"

namespace lockstep {
namespace {

bool has_lane(Bits mask, std::uint64_t lane) { return (mask >> lane & 1U) != 0; }

// One element, as its warp sees it.
struct Lane {
  const Task& task;
  std::uint64_t first;  // the element of lane 0
  unsigned number;

  [[nodiscard]] Bits operand(std::size_t n, unsigned lane) const {
    return task.operands[n].right[first + lane];
  }
  [[nodiscard]] Bits mask() const { return operand(1, number); }

  // Or else the warp could wait for ever.
  [[nodiscard]] bool has_its_partners() const {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      if (has_lane(mask(), lane) && (first + lane >= task.count() || operand(1, lane) != mask()))
        return false;
    }
    return true;
  }

  // The lane that a shuffle reads, or kWarpSize if its operands allow none.
  [[nodiscard]] unsigned source() const {
    const std::string_view name = task.operation().name;
    const Bits given = operand(2, number);
    const Bits width = operand(3, number);
    if (given >= kWarpSize || width > kWarpSize || !std::has_single_bit(width)) return kWarpSize;
    const Bits start = number / width * width;
    Bits lane = start + (given % width);
    if (name == "shfl_up") lane = number >= start + given ? number - given : number;
    if (name == "shfl_down") lane = number + given;
    if (name == "shfl_xor") lane = number ^ given;
    return lane < start + width ? static_cast<unsigned>(lane) : number;
  }

  // For a ballot or a match.
  [[nodiscard]] Bits lanes_with(Bits sought) const {
    Bits lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      if (has_lane(mask(), lane) && operand(0, lane) == sought) lanes |= Bits{1} << lane;
    }
    return lanes;
  }

  void answer(Accepted& result) const {
    const std::uint64_t at = first + number;
    const Accepted& values = task.operands[0];
    if (!task.operation().combines.empty()) {
      Fold fold(task);
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        if (has_lane(mask(), lane)) fold.add(values, first + lane);
      }
      fold.put(result, at);
    } else if (!is_shuffle(task.operation())) {
      result.right[at] = lanes_with(task.operation().name == "ballot" ? 1 : operand(0, number));
      result.marks[at] = task.marked(0, values.is_exact() ? 0 : mark::unjudged(mark::kInexactInside));
    } else if (const unsigned from = source(); has_lane(mask(), from)) {
      result.right[at] = operand(0, from);
      result.marks[at] = task.marked(0, 0);
      result.also_accept(at, values, first + from);
    } else {
      result.marks[at] = task.marked(0, mark::kUndefined);
    }
  }
};

void answer(Task& task) {
  for (std::size_t n = 1; n < task.operands.size(); ++n) task.require_exact(n);
  for (std::uint64_t i = 0; i < task.count() && task.is_safe; ++i) {
    const Lane lane{task, i / kWarpSize * kWarpSize, static_cast<unsigned>(i % kWarpSize)};
    if (!has_lane(lane.mask(), lane.number)) continue;
    task.is_safe = lane.has_its_partners();
    if (task.is_safe) lane.answer(task.result);
  }
}

Sources depends_on(const Task& task, std::uint64_t element) {
  const std::uint64_t first = element / kWarpSize * kWarpSize;
  return {run_of(first, std::min<std::uint64_t>(kWarpSize, task.count() - first))};
}

}  // namespace

constinit const StatementMeaning meanings::warp{
    .answer = answer,
    .depends_on = depends_on,
    .why_unsafe =
        "a mask names a lane that is missing or has another mask, or an operand may have several values"};

}  // namespace lockstep
