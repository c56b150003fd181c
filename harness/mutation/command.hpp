#pragma once

#include "harness/cli/options.hpp"

namespace lockstep {

Action declare_faults(Declarer& add);

}  // namespace lockstep
