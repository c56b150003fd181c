#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/digest.hpp"
#include "oracles/expressions/evaluate.hpp"
#include "oracles/floats/real.hpp"

// The formats as their standards state them, and rounding by MPFR's own means, to check ours against.
namespace lockstep {

struct Number {
  mpfr_t value;

  explicit Number(double from, mpfr_prec_t precision = 64) {
    mpfr_init2(value, precision);
    mpfr_set_d(value, from, MPFR_RNDN);
  }
  Number(const Number&) = delete;
  Number& operator=(const Number&) = delete;
  ~Number() { mpfr_clear(value); }
};

// A format as its standard states it.
struct Layout {
  Type type;
  int precision;
  int bias;
  double largest;

  [[nodiscard]] Bits sign() const { return Bits{1} << (width_of(type) - 1); }

  [[nodiscard]] double value(Bits code) const {
    const auto fraction_bits = static_cast<unsigned>(precision - 1);
    const auto field = static_cast<int>((code % sign()) >> fraction_bits);
    const Bits fraction = code & low_bits(fraction_bits);
    const Bits significand = field == 0 ? fraction : fraction + (Bits{1} << fraction_bits);
    double size = std::ldexp(static_cast<double>(significand), std::max(field, 1) - bias - (precision - 1));
    if (size > largest) size = fraction == 0 ? HUGE_VAL : std::nan("");
    return code >= sign() ? -size : size;
  }

  // `compute` is an MPFR call that rounds to nearest into its argument. This adds the format's range.
  [[nodiscard]] double round(const auto& compute) const {
    Number result(0, precision);
    const int direction = compute(result.value);
    const mpfr_exp_t usual = mpfr_get_emin();
    mpfr_set_emin(3 - bias - precision);
    mpfr_subnormalize(result.value, mpfr_check_range(result.value, direction, MPFR_RNDN), MPFR_RNDN);
    mpfr_set_emin(usual);
    const double rounded = mpfr_get_d(result.value, MPFR_RNDN);
    if (std::fabs(rounded) > largest)
      return type == Type::F8E4M3 ? std::nan("") : std::copysign(HUGE_VAL, rounded);
    return rounded;
  }

  [[nodiscard]] double nearest(double exact) const {
    return round([&](mpfr_ptr to) { return mpfr_set_d(to, exact, MPFR_RNDN); });
  }

  // All codes of a small format; else both ends of each binade, and random ones.
  [[nodiscard]] Column codes() const {
    Column all;
    if (size_of(type) <= 2) {
      for (Bits code = 0; code <= mask_of(type); ++code) all.push_back(code);
      return all;
    }
    const auto fraction_bits = static_cast<unsigned>(precision - 1);
    for (Bits field = 0; field <= mask_of(type) >> fraction_bits; ++field) {
      for (const Bits fraction : {Bits{0}, Bits{1}, low_bits(fraction_bits), random_bits(1, field)}) {
        all.push_back((field << fraction_bits) | (fraction & low_bits(fraction_bits)));
      }
    }
    for (Bits i = 0; i < 2000; ++i) all.push_back(random_bits(2, i) & mask_of(type));
    return all;
  }
};

inline constexpr Layout kSingle{Type::F32, 24, 127, 0x1.fffffep127};
inline constexpr Layout kHalf{Type::F16, 11, 15, 65504};
inline constexpr std::array kLayouts{kHalf,
                                     kSingle,
                                     Layout{Type::BF16, 8, 127, 0x1.fep127},
                                     Layout{Type::F64, 53, 1023, 0x1.fffffffffffffp1023},
                                     Layout{Type::F8E4M3, 4, 7, 448},
                                     Layout{Type::F8E5M2, 3, 15, 57344}};

inline bool same(double a, double b) {
  return std::bit_cast<Bits>(a) == std::bit_cast<Bits>(b) || (std::isnan(a) && std::isnan(b));
}

}  // namespace lockstep
