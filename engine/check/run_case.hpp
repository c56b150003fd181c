#pragma once

#include <optional>

#include "engine/case.hpp"
#include "engine/check/run_context.hpp"

namespace lockstep {

struct CaseRun {
  CaseResult result;
  bool spoiled = false;            // the backend cannot be used again in this process
  std::optional<Failure> failure;  // reduced
};

// Runs a case or, on a backend that only compiles, sees that its programs did.
CaseRun run_case(const Case& subject, const RunContext& context);

}  // namespace lockstep
