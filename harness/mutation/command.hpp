#pragma once

#include "harness/options.hpp"

namespace lockstep {

Action declare_faults(Declarer& add);

}  // namespace lockstep
