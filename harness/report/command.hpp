#pragma once

#include "harness/options.hpp"

namespace lockstep {

Action declare_report(Declarer& add);
Action declare_accept(Declarer& add);

}  // namespace lockstep
