#pragma once

#include "harness/cli/options.hpp"

namespace lockstep {

Action declare_explain(Declarer& add);

}  // namespace lockstep
