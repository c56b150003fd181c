#include "reports/merge/baseline.hpp"

#include <set>

#include "base/error.hpp"
#include "reports/merge/compare.hpp"
#include "reports/merge/gather.hpp"
#include "reports/merge/losses.hpp"
#include "reports/merge/run_stamps.hpp"
#include "reports/merge/snapshot.hpp"

namespace lockstep::merge {
namespace {

// Beside itself, no failure would be new.
void refuse_shared_reports(const Found& baseline, const Night& tonight) {
  std::set<fs::path> files;
  for (const Run& run : tonight.runs) files.insert(real_path(run.file));
  for (const fs::path& file : baseline.reports) {
    if (files.contains(real_path(file)))
      throw Error("{} is in the baseline too, and would be compared with itself", file.string());
  }
}

// Runs do not say what their night had lost. The snapshot that a report left among them does.
Night night_of_runs(const Found& found, Names& names) {
  Night night = read_runs(found, names, {});
  merge_targets(night, found, names);
  if (night.targets.empty())
    throw Error("the baseline has no sound report; {}: {}", night.gaps[0].what, night.gaps[0].why);
  for (const fs::path& file : found.losses) {
    const Night remembered = read_snapshot(file, names);
    compare(night, remembered, names);
    inherit_coverage(night, remembered, names);
    night.accepted.insert(night.accepted.end(), remembered.accepted.begin(), remembered.accepted.end());
  }
  lay_blame(night, names);
  return night;
}

// A site that is its own baseline may be of tonight already. Then the baseline is the one that it replaced.
Baseline of_snapshot(const fs::path& file, const Request& request, const Night& tonight, Names& names) {
  Baseline baseline{.is_replaced = real_path(file) == real_path(request.out / kSnapshotFile)};
  if (baseline.is_replaced && is_same_night(tonight, names, read_snapshot_head(file, names).stamps))
    baseline.night = read_earlier_night(file, names);
  if (!baseline.night) baseline.night = read_snapshot(file, names);
  return baseline;
}

Baseline given_baseline(const Request& request, const Night& tonight, Names& names) {
  const fs::path& path = request.baseline;
  const Found found = find_files({path}, request.runs);
  if (path.filename() == kSnapshotFile) return of_snapshot(path, request, tonight, names);
  if (std::error_code ignored; found.reports.empty() && fs::exists(path / kSnapshotFile, ignored))
    return of_snapshot(path / kSnapshotFile, request, tonight, names);
  if (found.reports.empty()) throw Error("the baseline {} holds no report", path.string());
  refuse_shared_reports(found, tonight);
  return {night_of_runs(found, names)};
}

// What was accepted on the site that is about to be replaced holds if that site had tonight's baseline, or is
// of that baseline's runs.
std::vector<Acceptance> accepted_in(const fs::path& out, std::uint64_t baseline, Names& names) {
  try {
    const Night site = read_snapshot_head(out / kSnapshotFile, names);
    if (site.baseline == baseline || mark_of(site.stamps) == baseline) return site.accepted;
    return {};
  } catch (const Error&) {
    return {};  // With no sound site there, every loss shows.
  }
}

}  // namespace

std::uint64_t Baseline::mark() const { return night ? mark_of(night->stamps) : 0; }

Baseline read_baseline(const Request& request, const Night& tonight, Names& names) {
  Baseline baseline = request.baseline.empty() ? Baseline() : given_baseline(request, tonight, names);
  std::vector<Acceptance>& accepted = baseline.accepted;
  if (baseline.night) accepted = baseline.night->accepted;
  for (Acceptance& one : accepted_in(request.out, baseline.mark(), names)) accepted.push_back(std::move(one));
  return baseline;
}

}  // namespace lockstep::merge
