#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/cli/options.hpp"
#include "reports/result.hpp"

namespace lockstep {

// Thrown to make `guarded` return the exit status of a skipped run.
struct RunSkipped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct RunOutcome {
  std::vector<Report> reports;
  std::vector<std::string> gaps;  // each says what went untested that no report shows
};

// 1 if anything failed, else 2 if a target was cut short, and else 0. Throws an Error if nothing was tested,
// which is no pass.
int exit_status(std::span<const Report> reports, const Options& options);

// The same for `lockstep run`, where each target must test something and there may be no gap. It says what is
// lacking. Throws RunSkipped.
int exit_status(const RunOutcome& outcome, const Options& options);

}  // namespace lockstep
