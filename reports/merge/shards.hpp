#pragma once

#include "reports/merge/night.hpp"

namespace lockstep::merge {

// The gaps of shards that are absent, or are no parts of one list of cases. The runs are not yet merged.
void check_shards(Night& night, const Names& names);

}  // namespace lockstep::merge
