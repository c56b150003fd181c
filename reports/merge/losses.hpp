#pragma once

#include <set>
#include <string>
#include <vector>

#include "reports/merge/night.hpp"

// Coverage that has shrunk. A night takes over all that its baseline tested or had lost, and hands on what it
// lacks of that, until it comes back or is accepted.
namespace lockstep::merge {

// Adds the cases, targets and nodes that only the baseline has, and raises what is due of each other case.
void inherit_coverage(Night& night, const Night& baseline, Names& names);

// Drops the gaps, the suspicions and the lost cases that are no worse than when they were accepted, and keeps
// the acceptances that it used.
void apply_acceptances(Night& night, const std::vector<Acceptance>& acceptances, Names& names);

// Marks each case that has less than is due, and says why unless a gap accounts for it.
void mark_losses(Night& night, Names& names);

// What `lockstep accept` knows the night's losses by.
std::set<std::string> names_of_losses(const Night& night);

}  // namespace lockstep::merge
