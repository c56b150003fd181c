#pragma once

#include "program/program.hpp"

namespace lockstep {

#define LS_FUNCTION constexpr
#include "program/maps.cuh"
#undef LS_FUNCTION

constexpr Bits spread_value(Type type, std::uint64_t index) {
  return is_float(type) ? ls_spread_float(index, width_of(type), fraction_bits_of(type))
                        : ls_spread_integer(index, width_of(type));
}

// A generated input's value at an index.
constexpr Bits generated_value(const Input& input, std::uint64_t index) {
  return input.map == Map::Slice
             ? (index >> input.value) & mask_of(input.type)
             : spread_value(input.type, (input.map == Map::Runs ? index / kRunLength : index) + input.value);
}

}  // namespace lockstep
