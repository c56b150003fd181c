#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

// All that `lockstep report` does. docs/reports.md describes it.
namespace lockstep::merge {

struct Request {
  std::vector<fs::path> runs;
  fs::path baseline;  // empty for none
  fs::path out;
  std::string why_no_baseline;  // if there should have been one
};

struct Outcome {
  std::string summary;  // for the terminal
  int exit_status = 0;
  std::string complaint;  // why that is 2
};

// Writes the site, junit.xml, summary.md and the snapshot. Throws an Error.
Outcome merge_runs(const Request& request);

}  // namespace lockstep::merge
