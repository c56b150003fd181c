// Shuffles, votes and reductions among the lanes of a warp.

#include <bit>

#include "oracles/statements/accumulator.hpp"
#include "oracles/statements/task.hpp"

namespace lockstep {
namespace {

bool has_lane(Bits mask, std::uint64_t lane) { return (mask >> lane & 1U) != 0; }

// One element, as its warp sees it.
struct Lane {
  const RootTask& task;
  std::uint64_t first;  // the element of lane 0
  unsigned number;

  [[nodiscard]] Bits operand(std::size_t n, unsigned lane) const { return task.operands[n][first + lane]; }
  [[nodiscard]] Bits mask() const { return operand(1, number); }

  // Or else the warp could wait for ever.
  [[nodiscard]] bool has_its_partners() const {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      if (has_lane(mask(), lane) && (first + lane >= task.count || operand(1, lane) != mask())) return false;
    }
    return true;
  }

  // The lane that a shuffle reads, or kWarpSize if its operands allow none.
  [[nodiscard]] unsigned source() const {
    const std::string_view name = task.root.operation->name;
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

  [[nodiscard]] Accumulator::Total together() const {
    const Operation& operation = *task.root.operation;
    const bool gives_lanes = operation.combines.empty();
    const Bits sought = operation.name == "ballot" ? 1 : operand(0, number);
    Accumulator accumulator(gives_lanes ? "or" : operation.combines, task.root.type);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      if (!has_lane(mask(), lane)) continue;
      accumulator.add(gives_lanes ? static_cast<Bits>(operand(0, lane) == sought) << lane : operand(0, lane));
    }
    return accumulator.total();
  }
};

}  // namespace

void answer_warp(const RootTask& task, Expected& expected) {
  for (std::uint64_t i = 0; i < task.count; ++i) {
    const Lane lane{task, i / kWarpSize * kWarpSize, static_cast<unsigned>(i % kWarpSize)};
    if (!has_lane(lane.mask(), lane.number)) continue;
    expected.is_safe = lane.has_its_partners();
    if (!expected.is_safe) return;
    Accumulator::Total total{.marks = mark::kUndefined};
    if (task.root.operation->signature == Signature::Warp) {
      total = lane.together();
    } else if (const unsigned source = lane.source(); has_lane(lane.mask(), source)) {
      total = {lane.operand(0, source)};
    }
    expected.outputs[0][i] = total.bits;
    expected.marks[i] = task.marked(total.conditions, total.marks);
    if (total.is_of_negative_zeros) expected.latitudes[0].others.emplace_back(i, Leeway{});
  }
}

}  // namespace lockstep
