#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/cli/options.hpp"

namespace lockstep {

// The ids that the filters, tier and shard choose, in the cases' own order. A whole id is chosen in any tier.
// Throws an Error, with the nearest filter that works, if one matches nothing.
std::vector<std::string> select_cases(std::span<const Case> cases, const Options& options);

}  // namespace lockstep
