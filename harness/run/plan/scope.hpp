#pragma once

#include <string>

#include "formats/expectations/expectations.hpp"
#include "reports/result.hpp"

namespace lockstep {

// Whether a scope takes in the target and versions of a report.
bool holds_for(const Scope& scope, const Report& report);

// The version of a report's own backend, or empty.
std::string backend_version(const Report& report);

// All that a pinned bit may depend on, as in "nvrtc 13.0, compute_90, cubin, ftz".
std::string platform_of(const Report& report);

// Leaves only what holds for the report's target. What a shipped file says is lacking holds only for the
// architectures that it was recorded on, since a library has other types and features on other cards.
void keep_what_holds(Expectations& expectations, bool is_shipped, const Report& report);

// The indices of the rules that are for the report's target.
std::vector<std::size_t> limited_rules_for(const Dialect& dialect, const Report& report);

Origin origin_of(const Expectations& expectations, bool is_shipped, const Report& report);

}  // namespace lockstep
