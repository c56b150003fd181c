#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "oracles/floats/lanes.hpp"
#include "oracles/vector/isa.hpp"

// The first sieve of a sweep, for the commonest results. Each takes a tile's values before rounding and the
// backend's own bytes, in one pass that stores nothing. It passes a tile only if all of it is plainly right,
// and none is the poison; any other goes the long way.
namespace lockstep {

// f32 results must be the values, correctly rounded to nearest.
bool glance_at_rounded(const Doubles& values, const std::byte* results, Bits poison);

// f32 results must be within `ulp` of the values, and have their signs.
bool glance_at_approximate(const Doubles& values, const std::byte* results, Bits poison, double ulp);

// 32-bit integer results must be the values, rounded. Gives the number of values out of range, whose results
// are ignored.
std::optional<std::uint64_t> glance_at_integers(const Doubles& values, const std::byte* results, Bits poison,
                                                Type type, Rounding rounding);

}  // namespace lockstep
