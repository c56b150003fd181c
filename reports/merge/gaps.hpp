#pragma once

#include "reports/merge/night.hpp"

// What a night's sound reports show to be missing from it. Its runs are not yet merged.
namespace lockstep::merge {

// But for those whose work a later run has finished, on the same card or machine.
void add_stopped_runs(Night& night, const Names& names);

// Each target that judged and compiled nothing on one of its machines, while the night tested something.
void add_idle_targets(Night& night);

// Adds a gap for each entry of an expected.json that no report under its folder satisfies.
void add_unmet_expectations(Night& night, const fs::path& file);

}  // namespace lockstep::merge
