#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep {

// 128 bits, as 32 hexadecimal digits.
std::string digest(std::string_view bytes);

std::uint64_t hash64(std::string_view bytes, std::uint64_t seed = 0);

// A counter-based generator (SplitMix64): value number `counter` of a stream depends on nothing else.
constexpr std::uint64_t random_bits(std::uint64_t stream, std::uint64_t counter) {
  std::uint64_t x = stream + ((counter + 1) * 0x9e3779b97f4a7c15U);
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

}  // namespace lockstep
