#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/adapters/adapter_backend.hpp"
#include "backends/cuda/cuda_backend.hpp"
#include "base/system/dependencies.hpp"
#include "harness/cli/options.hpp"
#include "reports/result.hpp"

namespace lockstep {

// One target, with all that is to be said of it before it runs.
struct Plan {
  cuda::Target built_in;  // for an adapter, only its card
  std::optional<adapters::Target> adapter;
  std::optional<adapters::Target> binding;  // a built-in backend's, if it is not built in too
  TargetFacts facts;
  std::vector<NamedVersion> versions;
  std::string dialect;         // a file
  std::string expectations;    // a file, or empty
  std::string trouble;         // why it cannot run
  Dependencies used_at_start;  // by its adapter or binding, if that was traced. They have no digests
};

bool is_built_in(const std::string& backend);
bool is_built_in_binding(const std::string& binding);

// Whether the options leave anything to ask the driver.
bool needs_survey(const Options& options);

// Throws an Error for options that would not do on any machine.
void refuse_bad_usage(const Options& options);

// Every target that the options name on a machine with those cards, once each. Each adapter is started, to be
// asked what it is, and with `traces` to see what it uses. Throws an Error.
std::vector<Plan> plan_run(const Options& options, const cuda::Survey& machine, bool traces = false);

}  // namespace lockstep
