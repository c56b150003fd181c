#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// Bulk work is written once, as plain loops, and compiled for each instruction set. All of them do the same
// IEEE operations, with no contraction, so they give the same bits.
namespace lockstep {

enum class Isa : std::uint8_t { Scalar, Avx2, Avx512 };

std::string name_of(Isa isa);

// Those that this processor has, the widest last.
std::vector<Isa> available_isas();

// The widest, unless LOCKSTEP_ISA or `use_isa` names another. Throws an Error if that is not available.
inline Isa current_isa();
void use_isa(Isa isa);

namespace detail {
inline constinit std::atomic<int> chosen_isa = -1;
Isa choose_isa();
}  // namespace detail

inline Isa current_isa() {
  const int chosen = detail::chosen_isa.load(std::memory_order_relaxed);
  return chosen < 0 ? detail::choose_isa() : static_cast<Isa>(chosen);
}

// Elements that go through each stage together. A dozen such arrays fit the first-level cache.
inline constexpr std::size_t kTile = 256;

template <class Lane>
struct alignas(64) Tile : std::array<Lane, kTile> {};

using Doubles = Tile<double>;
using Words = Tile<std::uint64_t>;

#define LOCKSTEP_AVX2 gnu::target("avx2,fma,bmi,bmi2,popcnt")
#define LOCKSTEP_AVX512 gnu::target("avx512f,avx512dq,avx512bw,avx512vl,avx512cd,bmi,bmi2,popcnt")

// Flags for a whole file would not do: the linker might pick its AVX-512 copy of some inline function for
// all.
template <class Body>
[[LOCKSTEP_AVX512, gnu::flatten]] auto with_avx512(Body body) {
  return body();
}

template <class Body>
[[LOCKSTEP_AVX2, gnu::flatten]] auto with_avx2(Body body) {
  return body();
}

// `body` should capture numbers by value, or the compiler must assume that each store changes them.
template <class Body>
auto vectorized(Body body) {
  const Isa isa = current_isa();
  if (isa == Isa::Avx512) return with_avx512(body);
  return isa == Isa::Avx2 ? with_avx2(body) : body();
}

// Calls `lane` with each place in a tile. It must touch no other place.
template <class Lane>
void for_each_lane(Lane lane) {
  vectorized([lane] {
#pragma GCC ivdep
    for (std::size_t i = 0; i < kTile; ++i) lane(i);
  });
}

// The sum of what `lane` returns.
template <class Lane>
std::uint64_t sum_of_lanes(Lane lane) {
  return vectorized([lane] {
    std::uint64_t sum = 0;
#pragma GCC ivdep
    for (std::size_t i = 0; i < kTile; ++i) sum += lane(i);
    return sum;
  });
}

}  // namespace lockstep
