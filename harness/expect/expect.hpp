#pragma once

#include "harness/cli/options.hpp"

namespace lockstep {

Action declare_expect(Declarer& add);

}  // namespace lockstep
