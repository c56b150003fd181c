#pragma once

#include "harness/cli/options.hpp"

namespace lockstep {

Action declare_farm(Declarer& add);

}  // namespace lockstep
