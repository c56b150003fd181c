#include "reports/merge/coverage.hpp"

#include <algorithm>
#include <bit>

namespace lockstep::merge {
namespace {

bool went_wrong(Status status) { return is_failure(status) || status == Status::Known; }

Depth depth_of(Status status, bool has_judged) {
  if (status == Status::Skipped || status == Status::Unsupported)
    return has_judged ? Depth::Part : Depth::None;
  return has_judged ? Depth::Judged : Depth::Compiled;
}

Coverage coverage_at(Status status, bool has_judged) {
  const Depth depth = depth_of(status, has_judged);
  const Extent extent{.machines = depth >= Depth::Compiled ? 1U : 0U, .depth = depth};
  Coverage coverage{extent, extent};
  // A failure is shown as one, however little of the case it let run.
  if (went_wrong(status)) coverage.seen.depth = Depth::Judged;
  return coverage;
}

}  // namespace

Coverage coverage_of(const ScannedCase& one) {
  Coverage coverage = coverage_at(one.status, one.judged != 0);
  auto& [seen, due] = coverage;
  if (seen.depth == Depth::None) return coverage;
  const bool has_died = one.status == Status::Crash || one.status == Status::Timeout;
  seen.is_whole = !one.lacks;
  due.is_whole = !one.lacks && !has_died && due.depth != Depth::Part;
  // The `runtime` suite counts its checks, and makes as many of some as it has time for.
  if (has_died || one.has_errors || one.id.starts_with("runtime/")) {
    seen.values = UINT64_MAX;
  } else if (one.judged_on_fixed_inputs) {
    seen.values = due.values = *one.judged_on_fixed_inputs;
  } else if (one.seeded) {
    // The first release did not count those apart. Rounded, so that other draws give the same.
    seen.values = std::bit_ceil(std::min(one.judged, UINT64_MAX / 2));
  } else {
    seen.values = due.values = one.judged;
  }
  return coverage;
}

Coverage coverage_of(Status status) { return coverage_at(status, status == Status::Pass); }

Extent most_of(const Extent& a, const Extent& b) {
  return {std::max(a.values, b.values), std::max(a.machines, b.machines), std::max(a.depth, b.depth),
          a.is_whole || b.is_whole};
}

Extent least_of(const Extent& a, const Extent& b) {
  return {std::min(a.values, b.values), std::min(a.machines, b.machines), std::min(a.depth, b.depth),
          a.is_whole && b.is_whole};
}

Shortfall shortfall_of(const Coverage& coverage) {
  const auto& [seen, due] = coverage;
  if (seen.depth < due.depth) return Shortfall::Depth;
  if (due.is_whole && !seen.is_whole) return Shortfall::Part;
  if (seen.values < due.values) return Shortfall::Values;
  return seen.machines < due.machines ? Shortfall::Machines : Shortfall::None;
}

}  // namespace lockstep::merge
