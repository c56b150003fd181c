#pragma once

#include "harness/options.hpp"

namespace lockstep {

Action declare_explain(Declarer& add);

}  // namespace lockstep
