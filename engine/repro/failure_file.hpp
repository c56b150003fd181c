#pragma once

#include "engine/trial/outcome.hpp"
#include "oracles/judge/reported_case.hpp"

namespace lockstep {

// A failing trial as a case file. What is observed is a run of judged values around the first wrong one, if
// there is one.
CaseFile case_file_for(const Failure& failure);

}  // namespace lockstep
