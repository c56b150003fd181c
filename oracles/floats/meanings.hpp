#pragma once

#include "oracles/application.hpp"

namespace lockstep {

// The meaning of every operation that takes or gives a float.
void apply_to_floats(const Application& to);

}  // namespace lockstep
