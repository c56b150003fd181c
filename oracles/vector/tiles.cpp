#include "oracles/vector/tiles.hpp"

#include <cstring>

#include "program/generated.hpp"

namespace lockstep {
namespace {

template <class Word>
std::uint64_t widen_as(Words& out, const std::byte* from, Bits poison) {
  return sum_of_lanes([&out, from, poison](std::size_t i) {
    Word word = 0;
    std::memcpy(&word, from + (i * sizeof word), sizeof word);
    out[i] = word;
    return out[i] == poison ? Bits{1} : 0;
  });
}

}  // namespace

void generate(Words& out, const Input& input, std::uint64_t first) {
  const Bits width = width_of(input.type);
  static_assert(kRunLength % kTile == 0);
  if (input.map == Map::Runs) {
    for_each_lane([&out, value = generated_value(input, first)](std::size_t i) { out[i] = value; });
  } else if (input.map == Map::Slice) {
    for_each_lane([&out, first, shift = input.value, mask = mask_of(input.type)](std::size_t i) {
      out[i] = ((first + i) >> shift) & mask;
    });
  } else if (is_float(input.type)) {
    for_each_lane([&out, at = first + input.value, width, fraction = Bits{fraction_bits_of(input.type)}](
                      std::size_t i) { out[i] = ls_spread_float(at + i, width, fraction); });
  } else {
    for_each_lane([&out, at = first + input.value, width](std::size_t i) {
      out[i] = ls_spread_integer(at + i, width);
    });
  }
}

std::uint64_t widen(Words& out, const std::byte* from, Type type, Bits poison) {
  switch (size_of(type)) {
    case 1: return widen_as<std::uint8_t>(out, from, poison);
    case 2: return widen_as<std::uint16_t>(out, from, poison);
    case 4: return widen_as<std::uint32_t>(out, from, poison);
    default: return widen_as<std::uint64_t>(out, from, poison);
  }
}

}  // namespace lockstep
