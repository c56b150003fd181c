#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reports/merge/night.hpp"

namespace lockstep::merge {

// One target's failures in a baseline. docs/reports.md has the rules.
class EarlierFailures {
 public:
  // `failures` are in the order of their ids, and must outlive it.
  EarlierFailures(const std::vector<FailedCase>& failures, const Names& names)
      : failures_(failures), names_(names) {}

  // Whether they make a failure of tonight an older one.
  [[nodiscard]] bool cover(const FailedCase& one);

 private:
  // What all of them show, as entries that were drafted from them would have it.
  struct Pool {
    std::map<std::string, std::vector<SeenFault>> faults;  // by their operations
    std::vector<SeenError> errors;
    std::set<std::string> seeds;
  };

  [[nodiscard]] bool cover_together(const FailedCase& one);
  Pool& pool();

  const std::vector<FailedCase>& failures_;
  const Names& names_;
  std::optional<Pool> pool_;
};

}  // namespace lockstep::merge
