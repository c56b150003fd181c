#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "program/trial.hpp"

// Trials that have only some of another's elements. Their arrays lie in memory as the other's do, as far as
// they can.
namespace lockstep {

// Those elements of each input but a table, in a new shape of as many dimensions. An index is only
// renumbered.
Trial picked_from(const Trial& whole, std::span<const std::uint64_t> elements, const Shape& shape);

// The same for the elements from `first` on.
Trial part_of(const Trial& whole, std::uint64_t first, const Shape& shape);

struct InputAxis {
  std::size_t input = 0;
  std::size_t axis = 0;

  bool operator==(const InputAxis&) const = default;
};

// Keeps `length` places of each of those axes, from `start` on. Throws an Error if shapes then do not fit.
Trial sliced(const Trial& whole, std::span<const InputAxis> axes, std::uint64_t start, std::uint64_t length);

// Works out the outputs' views anew, after the inputs or the program have changed. One that has the name of
// an output of `before` lies as that did. Throws an Error if shapes do not fit.
void place_outputs_like(Trial& trial, const Trial& before);

}  // namespace lockstep
