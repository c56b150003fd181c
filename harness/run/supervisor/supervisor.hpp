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

// Runs the job in workers. If one crashes, hangs or meets a sticky error, one case fails and a new worker
// takes the rest. Throws an Error if the environment is to blame, and Interrupted.
void supervise(const Job& job, const Observer& observer);

}  // namespace lockstep
