#pragma once

#include "engine/trial/outcome.hpp"
#include "reports/result.hpp"

namespace lockstep {

// Adds a failing trial's errors, if it is element-wise, gives floats, and has the plot's expression. The plot
// keeps at most 200 points, spread over the inputs, and the worst error is among them.
void add_errors(ErrorPlot& plot, const Trial& trial, const Outcome& outcome);

}  // namespace lockstep
