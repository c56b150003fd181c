#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "reports/merge/find.hpp"
#include "reports/merge/night.hpp"

namespace lockstep::merge {

// The failed and known cases of one report, which are too large to be held for all.
struct Failures {
  std::size_t run = 0;
  fs::path folder;
  std::string host;
  std::vector<std::string_view> cases;  // as JSON
  std::vector<std::string> pictures;
};

// Any thread may call it.
using FailureSink = std::function<void(const Failures&)>;

// A night that has only its runs, and a gap for each that is damaged. With no `sink`, no failure's details
// are kept either.
Night read_runs(const Found& found, Names& names, const FailureSink& sink);

// Merges the runs of each target. Where two have a result for one case, the worse stands. What is incomplete
// becomes a gap.
void merge_targets(Night& night, const Found& found, Names& names);

}  // namespace lockstep::merge
