#pragma once

#include <cstdint>
#include <vector>

#include "engine/check/check.hpp"

namespace lockstep {

using Lengths = std::vector<std::uint64_t>;

// Every length to 300, and those around each power of two to 2^16. Where each costs a compile, the chosen
// ones.
Lengths every_length(const Check& check);

// Twenty, around the sizes of vectors, warps, blocks and chunks. Where each costs a compile, three.
Lengths chosen_lengths(bool each_costs_a_compile);

// Takes the same steps with each of many lengths or views. One that the backend refuses costs no other.
template <class Variations>
void for_each_of(Check& check, const Variations& variations, const auto& steps) {
  for (const auto& one : variations) {
    if (!check.catch_backend_error([&] { steps(one); })) return;
  }
}

}  // namespace lockstep
