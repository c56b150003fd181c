#pragma once

#include "harness/options.hpp"

namespace lockstep {

Action declare_repro(Declarer& add);

}  // namespace lockstep
