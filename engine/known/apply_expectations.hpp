#pragma once

#include "engine/known/failure_log.hpp"
#include "engine/known/known.hpp"

namespace lockstep {

// What a case's result is held against.
struct Grounds {
  const FailureLog& log;
  const std::vector<const KnownFailureCheck*>& excuses;
  const Known& known;
  const Case& subject;
  std::uint64_t seed = 0;
  const std::map<std::uint64_t, std::string>& under_other_seeds;  // fingerprints
};

// Makes a result `known`, `fixed` or `fail`, if its known failures say so. docs/expectations.md has the
// rules.
void apply_expectations(CaseResult& result, const Grounds& grounds);

}  // namespace lockstep
