#pragma once

#include "harness/cli/options.hpp"

namespace lockstep {

Action declare_report(Declarer& add);
Action declare_accept(Declarer& add);

}  // namespace lockstep
