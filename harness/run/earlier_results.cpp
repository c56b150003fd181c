#include "harness/run/earlier_results.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <functional>
#include <map>
#include <set>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "harness/run/journal.hpp"
#include "harness/run/target_run.hpp"
#include "reports/json.hpp"

namespace lockstep {
namespace {

constexpr double kNight = 12 * 3600;  // seconds

// In a target's folder. It has a numbered folder for each earlier run.
constexpr const char* kKeptFailures = "earlier-failures";

using Ids = std::set<std::string>;

std::set<fs::path> folders_in(const fs::path& folder) {
  std::set<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (std::error_code ignored; entry->is_directory(ignored)) found.insert(*entry);
  }
  return found;
}

void remove_if_empty(const fs::path& folder) { rmdir(folder.c_str()); }

// A copy under another name is its maker's.
bool is_in_its_own_folder(const Report& report, const ReportFolder& folder) {
  const std::string name = folder.path().filename();
  return name == report.target.name || glob_matches(report.target.name + ".*of*", name);
}

// Those that another run holds, or that cannot be written, are passed over.
void for_each_report(const fs::path& out,
                     const std::function<void(const ReportFolder&, const Report&)>& visit) {
  for (const fs::path& path : folders_in(out)) {
    try {
      if (std::error_code ignored; !fs::exists(ReportFolder::report_in(path), ignored)) continue;
      const ReportFolder folder(path);
      if (const std::optional<Report> report = folder.read(); report && is_in_its_own_folder(*report, folder))
        visit(folder, *report);
    } catch (const Error&) {
      continue;
    }
  }
}

// The report, with what a killed run left only in its journal. With no report, `otherwise` tells the target.
Report results_in(const ReportFolder& folder, Report otherwise) {
  otherwise.cases.clear();
  const std::optional<Report> written = folder.read();
  Report report = written.value_or(otherwise);
  if (written && report.stopped.empty()) return report;
  std::map<std::string, CaseResult> by_id;
  for (const CaseResult& result : report.cases) by_id[result.id] = result;
  try {
    JournalContents journal = read_journal(folder.journal()).value_or(JournalContents{});
    for (const JournalEntry& entry : journal.entries) by_id[entry.result.id] = entry.result;
    if (!written && !journal.entries.empty()) {
      report.started = journal.head.started;
      report.fault = journal.head.identity["--fault"];
      report.seed = std::strtoull(journal.head.identity["--seed"].c_str(), nullptr, 10);
    }
  } catch (const Error&) {
    return report;  // It is another version's.
  }
  report.cases.clear();
  for (auto& [id, result] : by_id) report.cases.push_back(std::move(result));
  return report;
}

// Writes the failures as a report that stands alone, in a new folder.
void keep(Report failures, const fs::path& from, const fs::path& kept) {
  unsigned number = 1;
  while (fs::exists(fs::symlink_status(kept / std::to_string(number)))) ++number;
  const ReportFolder folder(kept / std::to_string(number));
  for (CaseResult& result : failures.cases) folder.take_pictures(result, from);
  failures.shard.clear();
  failures.stopped.clear();
  folder.write(to_json(failures));
}

// Drops the kept failures whose cases `go`, and returns how many are left.
std::size_t drop_kept(const fs::path& kept, const std::function<bool(const CaseResult&)>& go) {
  std::size_t left = 0;
  for (const fs::path& path : folders_in(kept)) {
    if (!is_made_of(path.filename().string(), kDigits)) continue;
    const ReportFolder folder(path);
    std::optional<Report> report = folder.read();
    if (!report) continue;
    std::vector<CaseResult> dropped;
    std::ranges::copy_if(report->cases, std::back_inserter(dropped), go);
    std::erase_if(report->cases, go);
    left += report->cases.size();
    if (dropped.empty()) continue;
    folder.clear(dropped);
    if (!report->cases.empty()) folder.write(to_json(*report));
    remove_if_empty(path);
  }
  remove_if_empty(kept);
  return left;
}

bool could_be_of(const Options& options, const TargetFacts& target) {
  if (options.backends.empty()) return target.backend == "nvrtc" || target.backend == "host";
  // A command does not say what its adapter is called.
  return std::ranges::any_of(options.backends, [&](const std::string& given) {
    return given == target.backend ||
           (std::ranges::count(backend_names(), given) == 0 && !is_built_in(target.backend));
  });
}

}  // namespace

bool is_of_tonight(const Report& report) {
  std::tm started{};
  return strptime(report.started.c_str(), "%Y-%m-%dT%H:%M:%S", &started) != nullptr &&
         std::difftime(std::time(nullptr), timegm(&started)) < report.seconds + kNight;
}

void replace_results(const ReportFolder& folder, const Report& next, Console& console) {
  Ids ids;
  for (const CaseResult& result : next.cases) ids.insert(result.id);
  const auto runs_again = [&](const CaseResult& result) { return ids.contains(result.id); };
  const Report earlier = results_in(folder, next);
  Report others = earlier;
  std::erase_if(others.cases, runs_again);
  // Replays are no part of any page.
  if (!others.cases.empty() && folder.path().parent_path().filename() != "replay") {
    console.warn(fmt::format("this run replaces the earlier results of {} in {}",
                             counted(others.cases.size(), "other case"), folder.path().string()));
    std::erase_if(others.cases, [](const CaseResult& result) { return !is_failure(result.status); });
    if (!others.cases.empty() && others.fault.empty())
      keep(others, folder.path(), folder.path() / kKeptFailures);
  }
  if (const std::size_t left = drop_kept(folder.path() / kKeptFailures, runs_again); left != 0) {
    console.warn(
        fmt::format("{} keeps the earlier failures of {}, until each is run again or a run "
                    "is given --clean",
                    (folder.path() / kKeptFailures).string(), counted(left, "other case")));
  }
  folder.clear(earlier.cases);
}

void remove_all_results(const fs::path& out) {
  for (const fs::path& path : folders_in(out)) {
    if (!fs::exists(ReportFolder::report_in(path)) && !fs::exists(ReportFolder::journal_in(path)) &&
        !fs::exists(path / kKeptFailures))
      continue;
    const ReportFolder folder(path);
    if (const std::optional<Report> report = folder.read(); report && !is_in_its_own_folder(*report, folder))
      continue;
    drop_kept(path / kKeptFailures, [](const CaseResult& /*any*/) { return true; });
    folder.clear(results_in(folder, {}).cases);
    remove_if_empty(path);
  }
}

void mark_results_as_stale(const Options& options, const std::string& why, bool is_skipped) {
  const Report ours = empty_report({}, options);
  for_each_report(options.out, [&](const ReportFolder& folder, const Report& report) {
    const bool is_anothers = report.host != ours.host || report.shard != ours.shard ||
                             (is_skipped && !could_be_of(options, report.target));
    if (!is_anothers || !is_of_tonight(report))
      folder.mark_as_stopped("these are earlier results, and a later run did not start: " + why);
  });
}

std::vector<std::string> mark_lost_cards(const fs::path& out, const cuda::Survey& machine) {
  const auto is_here = [&](const std::string& card) {
    return std::ranges::count(machine.cards, card, &cuda::Card::uuid) != 0;
  };
  std::set<std::string> lost;
  for (const fs::path& folder : folders_in(out)) {
    const std::optional<CardInventory> inventory = read_inventory(ReportFolder::journal_in(folder));
    // Machines may share an --out, and so may jobs that each see other cards of one machine.
    if (inventory && (machine.cards.empty() ? inventory->host == host_name()
                                            : std::ranges::any_of(inventory->seen, is_here)))
      std::ranges::remove_copy_if(inventory->used, std::inserter(lost, lost.end()), is_here);
  }
  if (lost.empty()) return {};
  for_each_report(out, [&](const ReportFolder& folder, const Report& report) {
    if (lost.contains(report.target.card))
      folder.mark_as_stopped("these are earlier results, and a later run did not find the card");
  });
  return {lost.begin(), lost.end()};
}

}  // namespace lockstep
