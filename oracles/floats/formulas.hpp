#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "oracles/floats/lanes.hpp"
#include "oracles/vector/isa.hpp"

// The real functions behind float operations, in double precision on whole tiles.
namespace lockstep {

// An approximate formula is within this of the real value, relatively, for any operands that an f32 can hold.
// Its only freedom is outside f32's range: it may give any value above 2^140 for another, and likewise below
// 2^-170. Where it cannot promise that, it gives lanes::kUnsure.
inline constexpr double kFormulaError = 0x1p-42;

struct Arguments {
  const Doubles& a;
  const Doubles& b;
  const Doubles& c;
  const lanes::Limits& limits;  // of their type
  bool downward;                // whether the result is to be rounded down, which gives x - x a minus sign
};

enum class Accuracy : std::uint8_t {
  Exact,    // for every type, f64 included
  Rounded,  // to nearest; for narrower types, so that rounding it again in any mode gives the right result
  Narrow,   // the same, but not for f64
  Approximate,  // to kFormulaError; not for f64
};

struct Formula {
  std::string_view name;
  Accuracy accuracy;
  void (*compute)(Doubles& out, const Arguments& x);
};

std::span<const Formula> exact_formulas();
std::span<const Formula> approximate_formulas();

// out = f(operands), lane by lane.
template <class Function, class... Operands>
void map_lanes(Doubles& out, Function f, const Operands&... operands) {
  for_each_lane([f, &out, &operands...](std::size_t i) { out[i] = f(operands[i]...); });
}

}  // namespace lockstep
