#pragma once

#include "harness/cli/options.hpp"

namespace lockstep {

Action declare_repro(Declarer& add);

}  // namespace lockstep
