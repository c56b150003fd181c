#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/mutation/answers.hpp"
#include "reports/result.hpp"

namespace lockstep::mutation {

// What became of one planted fault on one target.
struct Finding {
  enum class Kind : std::uint8_t {
    Caught,
    Missed,
    Broken,  // it plants nothing, or fails in a way that it should not, such as by not compiling
    NotRun,
  };

  Answer answer;
  Kind kind = Kind::Missed;
  std::string why;    // if it was not caught
  CaseResult result;  // of the case that failed, if one did
};

// Cases for one worker.
struct Errand {
  const Answer* planted = nullptr;  // none for a run with no fault
  std::vector<std::string> ids;
  unsigned jobs = 1;
};

// Gives `take` each result, and stops once that returns false. Several threads may call it at once.
using RunErrand = std::function<void(const Errand&, const std::function<bool(CaseResult)>& take)>;

struct Hunt {
  std::span<const Case> cases;
  std::uint64_t seed = 0;
  unsigned jobs = 1;
  unsigned at_once = 1;  // faults
  RunErrand run;
  // Why a fault is not to be tried on this target, or nothing.
  std::function<std::string(const Answer&)> obstacle = [](const Answer&) { return ""; };
  // Gets each finding once. Those that their first cases do not settle come last, since they may take long.
  std::function<void(const Finding&)> found;
};

// Runs each fault until its first catch, on the cases that pass without it. Throws an Error.
void hunt_faults(const std::vector<Answer>& answers, const Hunt& hunt);

}  // namespace lockstep::mutation
