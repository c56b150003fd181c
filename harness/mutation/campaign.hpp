#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/mutation/mutants.hpp"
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

  Mutant mutant;
  Kind kind = Kind::Missed;
  std::string why;    // if it was not caught
  CaseResult result;  // of the case that failed, if one did
};

// Cases for one worker.
struct Batch {
  const Mutant* planted = nullptr;  // none for a run with no fault
  std::vector<std::string> ids;
  unsigned jobs = 1;
};

// Gives `take` each result, and stops once that returns false. Several threads may call it at once.
using RunBatch = std::function<void(const Batch&, const std::function<bool(CaseResult)>& take)>;

struct Campaign {
  std::span<const Case> cases;
  std::uint64_t seed = 0;
  unsigned jobs = 1;
  unsigned at_once = 1;  // faults
  RunBatch run;
  // Why a fault is not to be tried on this target, or nothing.
  std::function<std::string(const Mutant&)> obstacle = [](const Mutant&) { return ""; };
  // Gets each finding once. A fault that its `first` cases do not catch comes last, since all other cases are
  // then tried.
  std::function<void(const Finding&)> found;
};

// Runs each fault until its first catch, on the cases that pass without it. Throws an Error.
void run_campaign(const std::vector<Mutant>& mutants, const Campaign& campaign);

}  // namespace lockstep::mutation
