#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/farm/jobs.hpp"

// What a job does on its node, and how to read what it leaves.
namespace lockstep::farm {

// Its one argument is the deadline, so that its text is the same whenever it is submitted.
std::string script_of(const Job& job, const Farm& farm, const Night& night);

// What a script writes last. A job that was killed has none.
struct RunStatuses {
  std::vector<int> statuses;  // one for each run; none if the set-up failed
};

std::optional<RunStatuses> read_run_statuses(const Job& job, const Night& night);

// The last complaint in the job's log, or else its last line; of one run, if that is given.
std::string last_words(const Job& job, const Night& night, const Run* run = nullptr);

// Words that a shell reads back as they are.
std::string command_line(const std::vector<std::string>& words);

}  // namespace lockstep::farm
