#pragma once

#include <cstdint>

#include "engine/cases/property.hpp"

namespace lockstep {

inline constexpr unsigned kFewestOperations = 2;
inline constexpr unsigned kMostOperations = 12;

// What a tree has more of. Each of these is in the others' trees too.
enum class Theme : std::uint8_t {
  Any,
  RoundTrips,  // casts to a narrower type and back
  Widening,    // arithmetic that overflows a narrow type, and is then widened
  Indices,     // arithmetic on indices that start below zero or take large steps
};

// A tree of that type with its inputs. No literal or scalar makes it undefined, and only its outermost
// operation may have a bound.
Trial draw_tree(const Choose& choose, Theme theme, Type type);

}  // namespace lockstep
