#pragma once

#include <string_view>
#include <vector>

#include "oracles/causes/observation.hpp"

namespace lockstep {

// What a model says of each sighting: whether some form of it gives just that wrong value. Unlike a
// diagnosis, this does not ask one form to give them all. With `exactly`, a bound on the error will not do.
std::vector<bool> predicted_by(std::string_view model, const Observation& observation, const Dialect& dialect,
                               bool exactly);

}  // namespace lockstep
