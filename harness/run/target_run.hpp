#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>

#include "harness/cli/console.hpp"
#include "harness/run/dependency_log.hpp"
#include "harness/run/journal.hpp"
#include "harness/run/plan/plan.hpp"
#include "harness/run/report_folder.hpp"
#include "harness/run/verdicts.hpp"

namespace lockstep {

// What one target may use of the machine.
struct ResourceBudget {
  unsigned jobs = 1;
  std::uint64_t memory = UINT64_MAX;  // bytes; no limit for one that runs alone
};

Report empty_report(const Plan& plan, const Options& options);

// Where a target's report and pictures go.
fs::path folder_for(const TargetFacts& target, const Options& options);

// One target's part of a run: its folder, its journal and its report. What it is given must outlive it.
class TargetRun {
 public:
  TargetRun(const Plan& plan, Job job, const Options& options, Console& console);

  // Holds the folder, and under --resume reads what it has. Throws a UsageError if that is of another run.
  void take_folder(const CardInventory& inventory, Console& console);
  void clear_unless_resumed(Console& console) const;

  // Whether --resume found that every case had ended before tonight.
  [[nodiscard]] bool is_outdated() const;

  // Drops what --resume found.
  void start_anew(const std::string& why, Console& console);

  // Runs what is left, and writes the report. An error goes to its `stopped`, so that the other cards still
  // run. Throws Interrupted.
  void run(const ResourceBudget& share, Console& console);

  // The same without a folder of its own.
  void fill(unsigned reruns, Console& console);

  // Fills the cache with the modules that are left to run, using no card.
  void compile(const ResourceBudget& share, const Progress& progress) const;

  [[nodiscard]] const Plan& plan() const { return plan_; }
  [[nodiscard]] Report& report() { return report_; }
  [[nodiscard]] std::size_t ended() const { return ended_; }  // cases

  std::function<void()> on_case_ended = [] {};

 private:
  using Clock = std::chrono::steady_clock;

  void aim(Console& console);
  [[nodiscard]] RunIdentity identity() const;
  void require_the_same_run(const RunIdentity& earlier) const;
  void recall(JournalContents earlier);
  void start_journal();
  void add_replay(CaseResult& result) const;
  void record(std::size_t number, Console& console);
  void write_report(Console& console);
  [[nodiscard]] double elapsed() const;

  const Plan& plan_;
  const Options& options_;
  Job job_;
  Report report_;
  Verdicts verdicts_;
  std::string trouble_;  // why it cannot run
  std::string dialect_fingerprint_;
  std::optional<ReportFolder> folder_;
  std::optional<Journal> journal_;
  std::optional<DependencyLog> dependencies_;
  CardInventory inventory_;
  bool is_resumed_ = false;
  std::size_t recalled_dependencies_ = 0;
  std::set<std::size_t> has_its_pictures_;  // cases
  std::size_t ended_ = 0;
  Clock::time_point start_;
  Clock::time_point last_written_;
};

}  // namespace lockstep
