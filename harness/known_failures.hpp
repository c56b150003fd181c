#pragma once

#include <string>
#include <vector>

#include "oracles/expectations.hpp"
#include "reports/result.hpp"

namespace lockstep {

// Turns a failure that an entry describes exactly into `known`, and a pass where one counts on failures into
// `fixed`. `report` says what was tested.
void apply_expectations(CaseResult& result, const Report& report, const std::vector<KnownFailure>& entries);

}  // namespace lockstep
