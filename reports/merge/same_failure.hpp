#pragma once

#include "reports/merge/night.hpp"

namespace lockstep::merge {

// Whether the baseline's failure of a case makes tonight's an older one. docs/reports.md has the rules.
bool is_same_failure(const Failure& now, const Failure& before, const Names& names);

}  // namespace lockstep::merge
