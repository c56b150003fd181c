#pragma once

#include <functional>
#include <string>

#include "harness/run/supervisor/messages.hpp"

namespace lockstep {

struct Observer {
  Progress compiling;
  Progress long_cases;                                           // those that run alone, after the others
  std::function<void(std::size_t number, CaseResult)> finished;  // once for each case, in any order
  std::function<void(const std::string&)> warn;
  // What a case has found before it ends. It may be left out.
  std::function<void(std::size_t number, CaseResult)> failing;
};

// Has workers run the job, and outlives them: a worker that crashes, hangs or is spoiled costs one case.
// Throws an Error if the environment is to blame, and Interrupted.
void supervise(const Job& job, const Observer& observer);

}  // namespace lockstep
