#pragma once

#include <cstdint>
#include <memory>

#include "backends/backend.hpp"
#include "oracles/expressions/dialect.hpp"

namespace lockstep {

// Runs a piece of a sweep, from index `first` on, on a backend that takes only arrays. A library may raise or
// trap on an undefined input, so each is replaced by a defined one.
std::unique_ptr<Results> run_on_arrays(Backend& backend, const Program& generated, Launch launch,
                                       std::uint64_t first, const Dialect& dialect);

}  // namespace lockstep
