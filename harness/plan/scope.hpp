#pragma once

#include <string>

#include "oracles/known/expectations.hpp"
#include "reports/result.hpp"

namespace lockstep {

// Whether a scope takes in the target and versions of a report.
bool holds_for(const Scope& scope, const Report& report);

// The version of a report's own backend, or empty.
std::string backend_version(const Report& report);

// All that a pinned bit may depend on, as in "nvrtc 13.0, compute_90, cubin, ftz".
std::string platform_of(const Report& report);

// Leaves only what holds for the report's target.
void keep_what_holds(Expectations& expectations, const Report& report);

Origin origin_of(const Expectations& expectations, bool is_shipped, const Report& report);

}  // namespace lockstep
