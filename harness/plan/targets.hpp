#pragma once

#include <string>
#include <vector>

#include "backends/cuda/cuda_backend.hpp"
#include "harness/options.hpp"
#include "reports/result.hpp"

namespace lockstep {

// Whether the options leave anything to ask the driver.
bool needs_survey(const Options& options);

// Every target that the options name on a machine with those cards, once each. Throws an Error.
std::vector<cuda::Target> plan_targets(const Options& options, const cuda::Survey& machine);

TargetFacts facts_of(const cuda::Target& target);
std::vector<NamedVersion> versions_of(const cuda::Target& target);

}  // namespace lockstep
