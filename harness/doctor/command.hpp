#pragma once

#include "harness/cli/options.hpp"

namespace lockstep {

// `lockstep doctor`: describes this machine, watches a program start CUDA, or checks the backends that the
// options name. docs/doctor.md has the exit statuses.
Action declare_doctor(Declarer& add);

}  // namespace lockstep
