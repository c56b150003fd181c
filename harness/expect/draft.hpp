#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/case.hpp"
#include "formats/expectations/expectations.hpp"
#include "reports/result.hpp"

namespace lockstep {

struct Draft {
  Expectations expectations;
  std::vector<std::string> remarks;  // for the user: what changed, and what could not be recorded
};

// Expectations under which runs of one backend would have had no failure. The entries of `earlier` keep their
// words, comments and witnesses, and take new pins.
Draft draft_expectations(std::span<const Report> reports, Expectations earlier,
                         std::span<const Case> catalogue);

}  // namespace lockstep
