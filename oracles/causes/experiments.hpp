#pragma once

#include <span>

#include "oracles/causes/diagnosis.hpp"
#include "oracles/causes/model_fitter.hpp"

namespace lockstep::causes {

struct Comparison {
  std::vector<Experiment> experiments;
  bool are_alike = false;  // they agree on all that was tried, and so are one mistake under several names
};

// Looks for inputs that tell apart some forms that fit a report, the likeliest first. If they are alike, it
// looks for inputs that tell them from the right result.
Comparison compare(std::span<const Proposal> rivals, const Observation& report, const Dialect& dialect);

}  // namespace lockstep::causes
