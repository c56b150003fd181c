#pragma once

#include <string>
#include <vector>

#include "harness/cli/console.hpp"
#include "harness/repro/subject.hpp"
#include "harness/run/plan/plan.hpp"
#include "harness/run/worker/repro_files.hpp"

namespace lockstep {

// What became of a subject on one target. One that cannot be used has no cases, and `report.stopped` says
// why.
struct Finding {
  Plan plan;
  Report report;
  CaseResult result;  // of the case that tells most
  ReproFiles files;   // that case's
  fs::path folder;    // of its pictures
  bool is_as_reported = false;

  // Once they are written.
  std::string case_file;
  std::string program_file;
  std::string program_trial;  // what happened when it was tried

  [[nodiscard]] bool fails() const { return is_failure(result.status); }
};

// Runs it on the targets that the options name. With no --backend, those are every backend and each
// architecture that the card runs. Known failures count as failures. Throws an Error.
std::vector<Finding> find_everywhere(const ReproRequest& subject, const Options& options,
                                     const fs::path& scratch, Console& console);

}  // namespace lockstep
