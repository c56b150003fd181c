#pragma once

#include "reports/merge/findings.hpp"

namespace lockstep::merge {

// Marks what is new and fixed, and notes what changed on each target.
void compare(Night& night, const Night& baseline, const Names& names);

// Sets each failure's blame.
void lay_blame(Night& night, const Names& names);

// The card with the most blame comes first.
std::vector<Suspect> suspects_of(const Night& night);

}  // namespace lockstep::merge
