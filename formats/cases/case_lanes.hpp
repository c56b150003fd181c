#pragma once

#include <vector>

#include "formats/cases/case_file.hpp"

namespace lockstep {

// A case as its file says it: no input has components, but some are to be stored as several lanes.
struct WholeCase {
  CaseFile file;
  std::vector<unsigned> lanes;  // for each input; 1 if it stays whole
};

// Stores those inputs as components, which the expression then puts back with casts, `shl` and `or`.
CaseFile split_lanes(WholeCase whole);

// The reverse. Throws an Error if the expression uses components in any other way.
WholeCase join_lanes(CaseFile file);

}  // namespace lockstep
