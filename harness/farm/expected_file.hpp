#pragma once

#include <vector>

#include "harness/farm/watch.hpp"

namespace lockstep::farm {

// Writes the expected.json from which `lockstep report` learns of each node, backend and card that did not
// report. `outcomes` has one entry for each job.
void write_expected_file(const std::vector<Job>& jobs, const std::vector<JobOutcome>& outcomes,
                         const Night& night);

}  // namespace lockstep::farm
