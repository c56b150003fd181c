#pragma once

#include "engine/check/check.hpp"
#include "engine/inputs/layout.hpp"
#include "suites/channels/pipeline.hpp"

namespace lockstep {

// Splits a picture and joins the backend's own planes, in two launches. Both must agree with the oracle,
// since two faults can cancel, and the result must be the picture. A failure is illustrated.
void expect_round_trip(Check& check, const Pipeline& way, const Picture& picture,
                       const Padding& padding = {});

}  // namespace lockstep
