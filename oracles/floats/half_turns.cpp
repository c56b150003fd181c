#include "oracles/floats/half_turns.hpp"

#include <numbers>

#include "oracles/floats/lanes.hpp"
#include "oracles/floats/real.hpp"

namespace lockstep {
namespace {

using namespace lanes;

// For each binade from 1 up: 1/pi, less the leading bits that add only whole turns to a number of 24 bits
// there. It is in three parts, of which the first two are short enough to multiply such a number exactly.
using Parts = std::array<std::array<double, 128>, 3>;

Parts make_parts() {
  Parts parts{};
  for (int binade = 0; binade < 128; ++binade) {
    Real rest(256);
    mpfr_const_pi(rest, MPFR_RNDN);
    mpfr_ui_div(rest, 1, rest, MPFR_RNDN);
    mpfr_mul_2si(rest, rest, binade - 24, MPFR_RNDN);
    mpfr_frac(rest, rest, MPFR_RNDN);
    mpfr_div_2si(rest, rest, binade - 24, MPFR_RNDN);
    for (std::size_t n = 0; n < parts.size(); ++n) {
      Real part(n < 2 ? 29 : 53);
      mpfr_set(part, rest, MPFR_RNDN);
      mpfr_sub(rest, rest, part, MPFR_RNDN);
      parts.at(n).at(binade) = mpfr_get_d(part, MPFR_RNDN);
    }
  }
  return parts;
}

std::size_t binade_of(double x) { return ((bits(at_least(size(x), 1)) >> 52U) - 1023) % 128; }

}  // namespace

void sine_of_single(Doubles& out, const Doubles& a, bool for_cosine) {
  static const Parts parts = make_parts();
  const auto reduce = [&out, &a, shift = for_cosine ? 0.5 : 0.0](auto place_of) {
    for_each_lane([=, &out, &a](std::size_t i) {
      constexpr double kRounder = 0x1.8p52;  // a sum with it ends in the nearest integer
      const std::size_t place = place_of(i);
      const double first = a[i] * parts[0][place];
      const double second = a[i] * parts[1][place];
      const double rounded = (first + second + shift) + kRounder;
      const double rest = ((first - ((rounded - kRounder) - shift)) + second) + (a[i] * parts[2][place]);
      out[i] = real(bits(small_sine(rest * std::numbers::pi)) ^ (bits(rounded) << 63U));
    });
  };
  // In a sweep a whole tile is in one binade, and then nothing need be gathered.
  const std::size_t first = binade_of(a[0]);
  if (sum_of_lanes([&a, first](std::size_t i) { return binade_of(a[i]) ^ first; }) == 0) {
    reduce([first](std::size_t /*i*/) { return first; });
  } else {
    reduce([&a](std::size_t i) { return binade_of(a[i]); });
  }
}

}  // namespace lockstep
