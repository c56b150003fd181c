#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/cuda/cuda_backend.hpp"
#include "harness/cli/options.hpp"
#include "reports/result.hpp"

namespace lockstep {

bool only_host(const Options& options);

// The first option given that is for a CUDA compiler or binding, or nothing.
std::string compiler_option_in(const Options& options);

// With no card, or for the CPU, the one entry is empty. Throws an Error.
std::vector<std::optional<cuda::Card>> chosen_cards(const Options& options, const cuda::Survey& machine);

// Throws an Error for options that these backends would not take on any machine.
void refuse_bad_usage_of_built_in(const Options& options);

// Every built-in target that the options name on a machine with those cards, once each. Throws an Error.
std::vector<cuda::Target> plan_targets(const Options& options, const cuda::Survey& machine);

TargetFacts facts_of(const cuda::Target& target);
std::vector<NamedVersion> versions_of(const cuda::Target& target);

}  // namespace lockstep
