#include "reports/merge/gather.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "reports/merge/benchmarks.hpp"
#include "reports/merge/gaps.hpp"
#include "reports/merge/run_stamps.hpp"
#include "reports/merge/scan.hpp"
#include "reports/merge/shards.hpp"
#include "reports/terminal.hpp"

namespace lockstep::merge {
namespace {

constexpr unsigned kMostThreads = 16;
constexpr std::size_t kReportsPerThread = 8;  // that are held at once

// A night's reports share this many details between them, and the first of each reason is kept besides.
constexpr std::size_t kMostDetails = 100'000;
constexpr std::size_t kLongestDetails = 8000;

struct Explained {
  std::size_t place = 0;  // among the report's cases
  Reason reason;
  std::string details;
  bool needs_seed = false;
  Failure::Symptoms symptoms;
};

struct Reading {
  Scanned scanned;                  // its views are stale
  std::vector<Explained> failures;  // in order, the known ones too
  RunStamp stamp;
  std::string trouble;
};

Reason reason_for(const CaseResult& result, const std::string& headline) {
  if (result.status == Status::Fixed)
    return {"Expected to fail, and passed: bring the expectations up to date"};
  if (result.diagnosis && !result.diagnosis->causes.empty()) {
    Reason reason{.causes = result.diagnosis->causes};
    for (Cause& cause : reason.causes) cause.detail.clear();
    return reason;
  }
  if (result.errors.empty() && (result.mismatched != 0 || headline.empty())) {
    const std::string what = result.mismatched != 0 ? "Wrong values" : name_of(result.status);
    return {.text = fmt::format("{} in {}, with no known cause", what, operation_of(result.id)),
            .is_vague = true};
  }
  return {result.errors.empty() ? headline : shortened(result.errors[0].name, 200)};
}

bool needs_seed(const CaseResult& result) {
  const auto is_fixed = [](const FailureCount& one) { return one.on_fixed_inputs != 0; };
  return result.seeded && std::ranges::none_of(result.by_class, is_fixed) &&
         std::ranges::none_of(result.errors, is_fixed);
}

Failure::Symptoms symptoms_of(const CaseResult& result, std::string_view wrong) {
  Failure::Symptoms symptoms{result.seeded, result.strayed,    result.mismatched, 0,
                             result.errors, std::string(wrong)};
  for (const FailureCount& kind : result.by_class) symptoms.on_fixed_inputs += kind.on_fixed_inputs;
  return symptoms;
}

void explain_failures(Reading& reading, Failures& failures, std::size_t details) {
  std::set<std::string> reasons;
  std::size_t unknown = 0;
  for (std::size_t place = 0; place < reading.scanned.cases.size(); ++place) {
    const ScannedCase& one = reading.scanned.cases[place];
    if (!is_failure(one.status) && one.status != Status::Known) continue;
    const CaseResult result = one.in_full();
    failures.cases.push_back(one.text);
    failures.pictures.insert(failures.pictures.end(), result.pictures.begin(), result.pictures.end());
    if (one.status == Status::Known) {
      reading.failures.push_back({place, Reason{one.headline}, "", needs_seed(result)});
      continue;
    }
    Explained explained{place, reason_for(result, one.headline), "", needs_seed(result),
                        symptoms_of(result, one.wrong)};
    const Reason& reason = explained.reason;
    const bool is_first = reasons.insert(reason.causes.empty() ? reason.text : reason.causes[0].id).second;
    const bool is_early = unknown++ < details;
    if (details != 0 && (is_first || is_early))
      explained.details = shortened(failure_details(result, failures.folder), kLongestDetails);
    reading.failures.push_back(std::move(explained));
  }
}

void name_target(TargetFacts& target, const fs::path& file) {
  if (target.name.empty()) target.name = gap_at(file.parent_path(), "").target;
  // Two cards are never one target, whatever wrote their reports.
  if (target.name.find(target.card) == std::string::npos) target.name += '-' + target.card;
}

Reading read_report(const Found& found, std::size_t run, const FailureSink& sink) {
  const fs::path& file = found.reports[run];
  Reading reading;
  Failures failures{run, file.has_parent_path() ? file.parent_path() : "."};
  std::string text;
  try {
    text = read_json_text(file);
    reading.scanned = scan_report(text);
    name_target(reading.scanned.head.target, file);
    reading.stamp = stamp_of_run(reading.scanned, file);
    failures.host = reading.scanned.head.host;
    explain_failures(reading, failures, sink ? (kMostDetails / found.reports.size()) + 1 : 0);
  } catch (const Error& error) {
    return {.trouble = error.what()};
  }
  if (sink && !failures.cases.empty()) sink(failures);
  return reading;
}

void add_cases(Run& run, std::uint32_t number, const std::vector<ScannedCase>& cases, Names& names) {
  run.entries.reserve(cases.size());
  for (const ScannedCase& one : cases) {
    Entry entry{.id = names.number(one.id), .run = number, .seconds = one.seconds, .status = one.status};
    entry.coverage = names.number(coverage_of(one), entry.id);
    if (one.status == Status::Skipped && !run.head.stopped.empty()) {
      entry.presence = Presence::Unreached;
    } else if (one.status != Status::Pass && !entry.failed()) {
      entry.reason = names.number(Reason{one.headline});
    }
    run.has_tested |= one.status == Status::Compiled || (entry.ran() && one.judged != 0);
    run.entries.push_back(entry);
  }
}

void add_run(Night& night, Names& names, const fs::path& file, Reading reading) {
  const auto number = static_cast<std::uint32_t>(night.runs.size());
  Scanned& scanned = reading.scanned;
  Run& run = night.runs.emplace_back(Run{file, std::move(scanned.head), std::move(reading.stamp)});
  if (!reading.trouble.empty()) {
    night.gaps.emplace_back(gap_at(file.parent_path(), "the report is damaged: " + reading.trouble)).what =
        file;
    return;
  }
  run.counts = {.judged = scanned.judged, .allowed = scanned.allowed, .unjudged = scanned.unjudged};
  add_cases(run, number, scanned.cases, names);
  for (Explained& one : reading.failures) {
    Entry& entry = run.entries[one.place];
    entry.reason = names.number(one.reason);
    entry.needs_seed = one.needs_seed;
    if (!one.details.empty()) run.details[entry.id] = std::move(one.details);
    if (!entry.failed()) continue;
    const Failure failure{entry.status, entry.reason, std::to_string(run.head.seed), std::move(one.symptoms)};
    run.failures.push_back({entry.id, names.number(failure), number});
  }
}

// A replay is one of the night's cases, run again by hand. Any other report under replay/ counts.
void leave_out_replays(Night& night, const Found& found) {
  for (Run& run : night.runs) {
    if (!found.replays.contains(run.file) || run.entries.size() != 1) continue;
    const auto has_its_case = [&](const Run& other) {
      return !found.replays.contains(other.file) &&
             std::ranges::count(other.entries, run.entries[0].id, &Entry::id) != 0;
    };
    if (std::ranges::any_of(night.runs, has_its_case)) run = {.file = run.file, .is_replay = true};
  }
}

// Any result is worth more than none, and no pass hides a failure.
std::ptrdiff_t weight_of(const Entry& entry) {
  using enum Status;
  constexpr std::array kOrder{Skipped, Unsupported, Compiled, Pass,  Known,
                              Fixed,   Flaky,       Timeout,  Crash, Fail};
  return entry.is_missing() ? -1 : std::ranges::find(kOrder, entry.status) - kOrder.begin();
}

// Of one case's results in several runs. A machine whose run stopped before the case owes it all the same.
Coverage joint_coverage(std::span<const Entry> results, const std::vector<Run>& runs, const Names& names) {
  Coverage joint;
  std::set<std::string_view> ran;
  std::set<std::string_view> owe;
  for (const Entry& entry : results) {
    const auto& [seen, due] = names.coverages()[entry.coverage];
    joint = {most_of(joint.seen, seen), most_of(joint.due, due)};
    const Report& head = runs[entry.run].head;
    const std::string_view machine = head.target.card.empty() ? head.host : head.target.card;
    if (entry.ran()) ran.insert(machine);
    if (entry.ran() || entry.is_missing()) owe.insert(machine);
  }
  joint.seen.machines = static_cast<std::uint32_t>(ran.size());
  joint.due.machines = static_cast<std::uint32_t>(ran.empty() ? 0 : owe.size());
  return joint;
}

void keep_the_worst(Target& target, const std::vector<Run>& runs, Names& names) {
  std::vector<Entry>& entries = target.entries;
  const auto comes_first = [&](const Entry& a, const Entry& b) {
    if (a.id != b.id) return a.id < b.id;
    if (weight_of(a) != weight_of(b)) return weight_of(a) > weight_of(b);
    return std::tie(runs[a.run].head.started, a.run) > std::tie(runs[b.run].head.started, b.run);
  };
  if (!std::ranges::is_sorted(entries, comes_first)) std::ranges::sort(entries, comes_first);
  std::size_t kept = 0;
  for (std::size_t first = 0, end = 0; first < entries.size(); first = end) {
    Entry worst = entries[first];
    while (end < entries.size() && entries[end].id == worst.id) ++end;
    if (const auto results = std::span(entries).subspan(first, end - first); results.size() > 1) {
      worst.disputed = worst.failed() && std::ranges::count(results, Status::Pass, &Entry::status) != 0;
      worst.coverage = names.number(joint_coverage(results, runs, names), worst.id);
    }
    entries[kept++] = worst;
  }
  entries.resize(kept);
  entries.shrink_to_fit();
}

template <class T>
void move_to_end(std::vector<T>& to, std::vector<T>& from) {
  std::vector<T> taken = std::exchange(from, {});
  if (to.empty()) return to.swap(taken);
  to.insert(to.end(), taken.begin(), taken.end());
}

void take_results(Target& target, std::vector<Run>& runs, Names& names) {
  for (const std::uint32_t number : target.runs) {
    Run& run = runs[number];
    // An adapter that did not start knows little of itself.
    if (target.facts.backend.empty() || target.facts.reach == "none") target.facts = run.head.target;
    target.counts += run.counts;
    move_to_end(target.entries, run.entries);
    move_to_end(target.failures, run.failures);
  }
  keep_the_worst(target, runs, names);
  std::ranges::sort(target.failures, {}, [](const FailedCase& one) { return std::pair(one.id, one.run); });
}

void note_settings(Target& target, const std::vector<Run>& runs) {
  std::map<std::string, std::set<std::string>> values;
  for (const std::uint32_t run : target.runs) {
    const Report& head = runs[run].head;
    std::vector<NamedVersion> settings{
        {kFault, head.fault}, {kHost, head.host}, {kSeed, std::to_string(head.seed)},
        {kShard, head.shard}, {kTier, head.tier}, {"dialect", head.dialect}};
    settings.insert(settings.end(), head.versions.begin(), head.versions.end());
    for (const auto& [name, value] : settings) {
      if (!value.empty()) values[name].insert(value);
    }
  }
  for (const auto& [name, all] : values) target.settings[name] = join({all.begin(), all.end()}, ", ");
}

}  // namespace

Night read_runs(const Found& found, Names& names, const FailureSink& sink) {
  Night night{.gaps = found.gaps};
  const unsigned threads = std::min(available_processors(), kMostThreads);
  // In batches, so that names are numbered in one order however the threads run.
  while (night.runs.size() < found.reports.size()) {
    const std::size_t first = night.runs.size();
    std::vector<Reading> readings(std::min(threads * kReportsPerThread, found.reports.size() - first));
    parallel_for(readings.size(), threads,
                 [&](std::size_t n) { readings[n] = read_report(found, first + n, sink); });
    for (Reading& reading : readings)
      add_run(night, names, found.reports[night.runs.size()], std::move(reading));
  }
  leave_out_replays(night, found);
  return night;
}

void merge_targets(Night& night, const Found& found, Names& names) {
  for (std::uint32_t number = 0; number < night.runs.size(); ++number) {
    const Run& run = night.runs[number];
    if (!run.counts_tonight()) continue;
    night.targets[run.head.target.name].runs.push_back(number);
    night.stamps.push_back(run.stamp);
  }
  add_stopped_runs(night, names);
  add_idle_targets(night);
  check_shards(night, names);
  for (auto& [name, target] : night.targets) {
    take_results(target, night.runs, names);
    note_settings(target, night.runs);
  }
  for (const fs::path& file : found.expected_files) add_unmet_expectations(night, file);
  for (const fs::path& file : found.benchmarks) {
    try {
      add_measures(night.measures, file);
    } catch (const Error& error) {
      night.gaps.push_back({file, fmt::format("the file of benchmarks is damaged: {}", error.what())});
    }
  }
}

}  // namespace lockstep::merge
