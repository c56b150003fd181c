#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "harness/cli/console.hpp"
#include "harness/cli/options.hpp"
#include "harness/run/exit_status.hpp"
#include "harness/run/plan/plan.hpp"
#include "harness/run/supervisor/messages.hpp"
#include "harness/run/target_run.hpp"
#include "reports/result.hpp"

namespace lockstep {

// Asks the driver for its cards, if the options need any. With --skip-without-gpu and none, it throws
// RunSkipped.
cuda::Survey survey_machine(const Options& options, Console& console);

// Runs the cases on every target that the options name, and writes a report for each. If it cannot start,
// and not for a usage error, it marks the earlier reports in --out as stopped.
RunOutcome run_targets(const Options& options, const std::vector<std::string>& ids, Console& console);

// The steps of that, for a command that reports in its own way. The first readies this process to supervise,
// and settles the options' cache.
Options ready_to_run(Options options, Console& console);
Job job_for(const Options& ready, const std::vector<std::string>& ids, const fs::path& scratch);
// It writes no file, and runs nothing twice. If the run is cut short, the report says why, and has the cases
// never reached as skipped.
void fill_report(Report& report, Job job, const Plan& plan, const Options& options, Console& console);
void trim_cache(const Job& job);

// Runs a program's work and returns its exit status, which for an exception is the one that the manual gives.
int guarded(const std::function<int()>& work);

}  // namespace lockstep
