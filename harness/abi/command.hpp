#pragma once

#include "harness/cli/options.hpp"

namespace lockstep {

Action declare_abi(Declarer& add);

}  // namespace lockstep
