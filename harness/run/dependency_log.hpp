#pragma once

#include <set>
#include <string>

#include "base/system/dependencies.hpp"
#include "harness/run/plan/plan.hpp"
#include "harness/run/supervisor/messages.hpp"

namespace lockstep {

// Gathers for the journal all that one target's results depend on outside Lockstep: what its compilers and
// its adapter use, its workers' libraries, and the environment. What it is given must outlive it.
class DependencyLog {
 public:
  // Makes the trace in the job's scratch folder, to which the job's processes add. Throws an Error.
  DependencyLog(const Plan& plan, const Job& job, const Options& options);

  // The dependencies that a case's result may have and that no earlier call returned, with their digests.
  Dependencies take_for(const std::string& id);

 private:
  const Job& job_;
  std::uint64_t largest_;  // file of which a digest is made
  std::uint64_t offset_ = 0;
  Dependencies waiting_;
  std::set<std::string> taken_;
};

// Why results with those dependencies may not hold for this target now, such as "a.py has changed". Empty if
// they do.
std::string first_change(const Dependencies& earlier, const Plan& plan, const Job& job);

}  // namespace lockstep
