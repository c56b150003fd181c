#pragma once

#include <cstddef>

#include "oracles/vector/isa.hpp"
#include "program/program.hpp"

// A sweep's operands and results, as tiles.
namespace lockstep {

// A generated input's values at the indices from `first` on, which starts a tile.
void generate(Words& out, const Input& input, std::uint64_t first);

// A tile of results as they lie in memory. Returns how many are the poison.
std::uint64_t widen(Words& out, const std::byte* from, Type type, Bits poison);

}  // namespace lockstep
