#pragma once

#include "suites/support/failure_log.hpp"
#include "suites/support/known.hpp"

namespace lockstep {

// What a case's result is held against.
struct Grounds {
  const FailureLog& log;
  const std::vector<const Excuse*>& excuses;
  Origin origin = Origin::User;
  std::uint64_t seed = 0;
  bool is_drawn = false;
};

// Makes a result `known`, `fixed` or `fail`, if its known failures say so. docs/expectations.md has the
// rules.
void settle(CaseResult& result, const Grounds& grounds);

}  // namespace lockstep
