#pragma once

#include "harness/options.hpp"

namespace lockstep {

Action declare_expect(Declarer& add);

}  // namespace lockstep
