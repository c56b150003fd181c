#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/cli/console.hpp"
#include "harness/farm/jobs.hpp"
#include "harness/farm/script.hpp"

// Sees jobs through Slurm. When and in what order they run is Slurm's business.
namespace lockstep::farm {

struct JobOutcome {
  std::optional<RunStatuses> ending;  // if its runs all came to an end
  std::string loss;                   // or else why not
};

// From now on Ctrl-C and a polite kill only end the watch.
void catch_interruptions();

// The signal that was caught, or 0.
int interruption();

// Submits each job that is neither in the queue nor done, and again if it is lost. Returns each one's outcome
// when all have one, or at the deadline, or on an interruption; what is then in the queue is cancelled.
std::vector<JobOutcome> watch(const std::vector<Job>& jobs, const Farm& farm, const Night& night,
                              Console& console);

}  // namespace lockstep::farm
