#include "reports/merge/run_stamps.hpp"

#include <algorithm>
#include <bit>
#include <ctime>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "reports/merge/find.hpp"

namespace lockstep::merge {
namespace {

// A run that begins this long after a night's first is of the next night.
constexpr double kLongestNight = 20 * 3600;

std::uint64_t timing_of(const std::string& id, float seconds) {
  return hash64(id, std::bit_cast<std::uint32_t>(seconds));
}

bool is_run_of(const RunStamp& stamp, const Run& run, const Names& names) {
  if (stamp.start != run.stamp.start) return false;
  const auto is_sample = [&](const Entry& entry) {
    return timing_of(names.ids()[entry.id], entry.seconds) == stamp.sample;
  };
  return stamp.results == run.stamp.results ||
         (stamp.sample != 0 && std::ranges::any_of(run.entries, is_sample));
}

const RunStamp* trace_for(const Run& run, const Names& names, const std::vector<RunStamp>& stamps) {
  const auto found =
      std::ranges::find_if(stamps, [&](const RunStamp& one) { return is_run_of(one, run, names); });
  return found == stamps.end() ? nullptr : &*found;
}

std::time_t time_of(const std::string& started) {
  std::tm parts{};
  return strptime(started.c_str(), "%Y-%m-%dT%H:%M:%S", &parts) == nullptr ? 0 : timegm(&parts);
}

// Empty if there is none. With no `target`, of any.
std::string first_start(const std::vector<RunStamp>& stamps, const std::string& target = "") {
  std::string first;
  for (const RunStamp& stamp : stamps) {
    if (stamp.is_leftover || (!target.empty() && stamp.target != target)) continue;
    if (first.empty() || stamp.started < first) first = stamp.started;
  }
  return first;
}

// Older runs may be compared with newer ones on purpose, so a small lead tells only if the night is the
// newer.
bool is_newer(const Night& night, const std::vector<RunStamp>& baseline) {
  std::string last;
  for (const RunStamp& stamp : baseline) last = std::max(last, stamp.started);
  return std::ranges::any_of(night.runs, [&](const Run& run) { return run.head.started > last; });
}

}  // namespace

RunStamp stamp_of_run(const Scanned& report, const fs::path& file) {
  const Report& head = report.head;
  RunStamp stamp{.target = head.target.name, .started = head.started, .seed = head.seed};
  // Times tell runs of one second apart. A report that another program wrote may have none but its place.
  const std::string place = head.seconds == 0 ? real_path(file).string() : "";
  stamp.start =
      hash64(fmt::format("{}\n{}\n{}\n{}", stamp.target, head.shard, head.started, place), head.seed);
  for (const ScannedCase& one : report.cases)
    stamp.results +=
        random_bits(timing_of(one.id, one.seconds), one.judged + static_cast<unsigned>(one.status));
  // --resume keeps the cases' times, and adds to the run's. But one case's time may recur by chance.
  if (std::ranges::count_if(report.cases, [](const ScannedCase& one) { return one.seconds != 0; }) < 2)
    stamp.results += std::bit_cast<std::uint64_t>(head.seconds);
  const ScannedCase& longest = *std::ranges::max_element(report.cases, {}, &ScannedCase::seconds);
  if (!head.stopped.empty() && longest.seconds != 0) stamp.sample = timing_of(longest.id, longest.seconds);
  return stamp;
}

std::uint64_t mark_of(const std::vector<RunStamp>& stamps) {
  std::uint64_t mark = 0;
  for (const RunStamp& stamp : stamps) mark += random_bits(stamp.start, stamp.results);
  return mark;
}

bool is_same_night(const Night& night, const Names& names, const std::vector<RunStamp>& stamps) {
  const std::time_t began = time_of(first_start(stamps));
  bool shares_a_run = false;
  for (const Run& run : night.runs) {
    if (!run.counts_tonight()) continue;
    if (const RunStamp* stamp = trace_for(run, names, stamps); stamp != nullptr) {
      shares_a_run |= !stamp->is_leftover;
    } else if (std::difftime(time_of(run.head.started), began) > kLongestNight ||
               std::ranges::count(stamps, run.head.seed, &RunStamp::seed) == 0) {
      return false;
    }
  }
  return shares_a_run;
}

void set_aside_leftovers(Night& night, const Names& names, const std::vector<RunStamp>& baseline) {
  const double lead_allowed = is_newer(night, baseline) ? 0 : kLongestNight;
  for (Run& run : night.runs) {
    if (!run.counts_tonight()) continue;
    const Report& head = run.head;
    const bool is_same = trace_for(run, names, baseline) != nullptr;
    const double lead =
        std::difftime(time_of(first_start(baseline, run.stamp.target)), time_of(head.started));
    const bool is_older = !head.started.empty() && lead > lead_allowed;
    if (!is_same && !is_older) continue;
    night.gaps.push_back(
        {.what = run.file,
         .why = fmt::format("the report is left from a run that began at {}, {}", head.started,
                            is_same ? "which the baseline has too" : "before the baseline's"),
         .target = head.target.name,
         .shard = head.shard,
         .kind = "left over"});
    run.stamp.is_leftover = true;
    night.stamps.push_back(run.stamp);
    run = {run.file};
  }
}

}  // namespace lockstep::merge
