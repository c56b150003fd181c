#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

// All that `lockstep accept` does. docs/reports.md describes it.
namespace lockstep::merge {

struct AcceptRequest {
  fs::path site;                   // or its snapshot
  std::vector<std::string> names;  // globs of targets, nodes and missing runs
  std::vector<std::string> cases;  // globs of ids; with none, all that the names have lost
  std::string why;
};

// Records the losses as accepted in the site's snapshot, and says what they were. Throws an Error, and
// changes nothing, if a glob matches no loss.
std::string accept_losses(const AcceptRequest& request);

}  // namespace lockstep::merge
