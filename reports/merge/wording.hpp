#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reports/merge/findings.hpp"

// The sentences that the terminal, the comment and the site share.
namespace lockstep::merge {

// "3 new failures, 1 report missing, 2 fixed". It holds none of a report's own text, and nor do the next
// three.
std::string headline(const Findings& findings);

// What ran, and on what.
std::string extent(const Findings& findings);

// Every state that some case has, and always those that are gaps in coverage.
std::string counts_text(const Counts& counts);

// "12 cases on 2 targets"
std::string reach_of(const Group& group);

// "the loss of 12 cases, such as integer/add/u8/edges"
std::string accepted_text(const Acceptance& acceptance, const Names& names);

// Its reason, and how many cases that leaves missing.
std::string gap_text(const Gap& gap, const Night& night);

}  // namespace lockstep::merge
