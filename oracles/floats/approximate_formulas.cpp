// Operations that double arithmetic approximates.
//
// Of all f32 values, two fifths are so small that a term or two of a series is enough, and nearly half so
// large that many functions have levelled off. A sweep meets those in whole tiles, which then need no call to
// SLEEF.

#include <numbers>
#include <tuple>

#include "oracles/floats/formulas.hpp"
#include "oracles/floats/half_turns.hpp"
#include "oracles/vector/sleef.hpp"

namespace lockstep {
namespace {

using namespace lanes;
using namespace std::numbers;
using X = const Arguments&;
using Unary = void (*)(Doubles&, const Doubles&);

// Below this, a square is too small to matter.
constexpr double kTiny = 0x1p-27;
constexpr double kHalfRootPi = 0.5 / inv_sqrtpi;

void clamped(Doubles& out, const Doubles& a, Unary general, double least, double most) {
  Doubles held;
  const auto hold = [least, most](double x) { return size(x) == kInfinity ? x : clamp(x, least, most); };
  const Bits first = bits(hold(a[0]));
  const std::uint64_t differences = sum_of_lanes([&a, &held, first, hold](std::size_t i) {
    held[i] = hold(a[i]);
    return (bits(held[i]) ^ first) == 0 ? 0 : Bits{1};
  });
  // The first lane of the last call, which is all that a level stretch needs.
  static thread_local std::tuple<Unary, Isa, Bits> stretch;
  static thread_local double level = 0;
  if (differences == 0 && stretch == std::tuple(general, current_isa(), first)) {
    for_each_lane([&out, value = level](std::size_t i) { out[i] = value; });
    return;
  }
  general(out, held);
  stretch = {general, current_isa(), first};
  level = out[0];
}

// `series` where the operand is tiny, and else `general` of the operand, clamped to where it still changes. A
// lane's result does not depend on its neighbours, whichever way its tile goes.
template <class Series>
void piecewise(Doubles& out, const Doubles& a, Series series, Unary general, double least = -kInfinity,
               double most = kInfinity) {
  const std::uint64_t tiny = sum_of_lanes([&out, &a, series](std::size_t i) {
    out[i] = series(a[i]);
    return size(a[i]) < kTiny ? Bits{1} : 0;
  });
  if (tiny == kTile) return;
  if (is_finite(least) || is_finite(most)) {
    clamped(out, a, general, least, most);
  } else {
    general(out, a);
  }
  if (tiny != 0)
    map_lanes(out, [series](double x, double y) { return size(x) < kTiny ? series(x) : y; }, a, out);
}

constexpr auto kItself = [](double a) { return a; };
constexpr auto kOne = [](double /*a*/) { return 1.0; };

void scale(Doubles& out, double factor) {
  map_lanes(out, [factor](double y) { return y * factor; }, out);
}

template <bool Cosine>
void sine(Doubles& out, const Doubles& a) {
  sine_of_single(out, a, Cosine);
}

// Reduced exactly, to an angle of at most a quarter turn.
void sin_pi(Doubles& out, const Doubles& a) {
  const auto sine = [](double x) {
    const double turn = x - (2 * nearest(x / 2));
    const double y = small_sine(pi * (size(turn) > 0.5 ? signed_like(1, turn) - turn : turn));
    return y == 0 ? signed_like(0, x) : y;
  };
  map_lanes(out, sine, a);
}

void cos_pi(Doubles& out, const Doubles& a) {
  map_lanes(out, [](double x) { return small_sine(pi * (0.5 - size(x - (2 * nearest(x / 2))))); }, a);
}

void normal_cdf(Doubles& out, const Doubles& a) {
  map_lanes(out, [](double x) { return -x / sqrt2; }, a);
  sleef::erfc(out, out);
  scale(out, 0.5);
}

constexpr double kWhereTailsBegin = 0.25;

void guess_inverse(Doubles& t, const Doubles& centre, const Doubles& tail, bool has_tails) {
  map_lanes(t, [](double c) { return size(c) * (kHalfRootPi + (0.36 * c * c)); }, centre);
  if (!has_tails) return;
  Doubles once;
  Doubles twice;
  sleef::log(once, tail);
  map_lanes(twice, [](double logarithm) { return -pi * logarithm; }, once);
  sleef::log(twice, twice);
  const auto guess = [](double near, double logarithm, double slow, double q) {
    return q < kWhereTailsBegin ? root(-logarithm - (slow / 2)) : near;
  };
  map_lanes(t, guess, t, once, twice, tail);
}

// The t with erf(t) = centre, given also tail = 1 - |centre|: the steps of exact_erf.cpp, in doubles.
void invert(Doubles& out, const Doubles& centre, const Doubles& tail) {
  Doubles t;
  Doubles step{};
  Doubles other{};
  const std::uint64_t tails =
      sum_of_lanes([&tail](std::size_t i) { return tail[i] < kWhereTailsBegin ? Bits{1} : 0; });
  guess_inverse(t, centre, tail, tails != 0);
  for (int round = 0; round < 3; ++round) {
    if (tails != 0) sleef::erfc(other, t);
    if (tails != kTile) sleef::erf(step, t);
    const auto miss = [](double erfc, double erf, double c, double q) {
      return q < kWhereTailsBegin ? erfc - q : size(c) - erf;
    };
    map_lanes(step, miss, other, step, centre, tail);
    map_lanes(other, [](double x) { return x * x; }, t);
    sleef::exp(other, other);
    const std::uint64_t moving = sum_of_lanes([&t, &step, &other](std::size_t i) {
      const double u = step[i] * other[i] * kHalfRootPi;
      step[i] = u + (u * u * (t[i] + (u * (1 + (4 * t[i] * t[i])) / 3)));
      t[i] += step[i];
      return size(step[i]) > 0x1p-18 * t[i] ? Bits{1} : 0;
    });
    if (moving == 0) break;
  }
  const auto finish = [](double x, double last, double c, double q) {
    const double converged = size(last) <= 0x1p-18 * x ? signed_like(x, c) : real(kUnsure);
    const double at_an_end = q == 0 ? signed_like(kInfinity, c) : kNan;
    return q > 0 ? converged : at_an_end;
  };
  map_lanes(out, finish, t, step, centre, tail);
}

// Most f32 values are outside these functions' domains.
void invert_if_any(Doubles& out, const Doubles& centre, const Doubles& tail) {
  if (sum_of_lanes([&tail](std::size_t i) { return tail[i] >= 0 ? Bits{1} : 0; }) != 0) {
    invert(out, centre, tail);
  } else {
    out.fill(kNan);
  }
}

void erf_inverse(Doubles& out, const Doubles& a) {
  Doubles tail;
  map_lanes(tail, [](double x) { return 1 - size(x); }, a);
  invert_if_any(out, a, tail);
}

void erfc_inverse(Doubles& out, const Doubles& a, double stretch) {
  Doubles centre;
  Doubles tail;
  map_lanes(centre, [stretch](double x) { return 1 - (stretch * x); }, a);
  map_lanes(tail, [stretch](double x) { return stretch * x <= 1 ? stretch * x : 2 - (stretch * x); }, a);
  invert_if_any(out, centre, tail);
}

// Far to the left, where the function underflows, only the sign is wanted, and only the fraction decides
// that.
void gamma(Doubles& out, const Doubles& a) {
  Doubles held;
  const auto hold = [](double x) { return x < -64 ? x - (2 * down(x / 2)) - 64 : x; };
  map_lanes(held, hold, a);
  piecewise(out, held, [](double x) { return (1 / x) - egamma; }, sleef::tgamma, -kInfinity, 48);
}

void log_gamma(Doubles& out, const Doubles& a) {
  const auto is_easy = [](double x) { return size(x) < kTiny || !(size(x) < 0x1p24); };
  Doubles logarithm;
  map_lanes(logarithm, [](double x) { return size(x); }, a);
  sleef::log(logarithm, logarithm);
  if (sum_of_lanes([&a, is_easy](std::size_t i) { return is_easy(a[i]) ? 0 : Bits{1}; }) != 0) {
    sleef::lgamma(out, a);
  } else {
    out = logarithm;
  }
  const auto choose = [is_easy](double y, double x, double log) {
    const double stirling = x == kInfinity ? x : ((x - 0.5) * log) - x + 0.918938533204672742;
    const double huge = x < 0 ? kInfinity : stirling;
    const double easy = size(x) < kTiny ? -log - (egamma * x) : huge;
    // Near the zeros on the left, SLEEF's error is small only in absolute terms.
    const double hard = x < 0 && size(y) < 0x1p-6 ? real(kUnsure) : y;
    return is_easy(x) ? easy : hard;
  };
  map_lanes(out, choose, out, a, logarithm);
}

// Overflow and underflow are kept from passing for an exact infinity or zero.
void power(Doubles& out, X x) {
  sleef::pow(out, x.a, x.b);
  const auto hold = [](double y, double a, double b) {
    return is_finite(a) && is_finite(b) && a != 0 ? signed_like(clamp(size(y), 0x1p-300, 0x1p300), y) : y;
  };
  map_lanes(out, hold, out, x.a, x.b);
}

void hypotenuse(Doubles& out, X x) {
  const auto length = [](double a, double b) {
    return size(a) == kInfinity || size(b) == kInfinity ? kInfinity : root((a * a) + (b * b));
  };
  map_lanes(out, length, x.a, x.b);
}

constexpr Formula row(std::string_view name, void (*compute)(Doubles&, X)) {
  return {name, Accuracy::Approximate, compute};
}

constexpr std::array kFormulas{
    row("rsqrt", [](Doubles& y, X x) { map_lanes(y, [](double a) { return 1 / root(a); }, x.a); }),
    row("cbrt",
        [](Doubles& y, X x) {
          sleef::cbrt(y, x.a);
          map_lanes(y, [](double r, double a) { return a == 0 || !is_finite(a) ? a : r; }, y, x.a);
        }),
    row("rcbrt",
        [](Doubles& y, X x) {
          sleef::cbrt(y, x.a);
          map_lanes(y, [](double r, double a) { return 1 / (a == 0 || !is_finite(a) ? a : r); }, y, x.a);
        }),
    row("hypot", hypotenuse),
    row("pow", power),
    row("exp",
        [](Doubles& y, X x) { piecewise(y, x.a, [](double a) { return 1 + a; }, sleef::exp, -128, 128); }),
    row("exp2",
        [](Doubles& y, X x) {
          piecewise(y, x.a, [](double a) { return 1 + (a * ln2); }, sleef::exp2, -192, 192);
        }),
    row("exp10",
        [](Doubles& y, X x) {
          piecewise(y, x.a, [](double a) { return 1 + (a * ln10); }, sleef::exp10, -64, 64);
        }),
    row("expm1",
        [](Doubles& y, X x) {
          piecewise(y, x.a, [](double a) { return a * (1 + (a / 2)); }, sleef::expm1, -128, 128);
        }),
    row("log", [](Doubles& y, X x) { sleef::log(y, x.a); }),
    row("log2",
        [](Doubles& y, X x) {
          sleef::log(y, x.a);
          scale(y, log2e);
        }),
    row("log10",
        [](Doubles& y, X x) {
          sleef::log(y, x.a);
          scale(y, log10e);
        }),
    row("log1p",
        [](Doubles& y, X x) {
          piecewise(y, x.a, [](double a) { return a * (1 - (a / 2)); }, sleef::log1p, -2);
        }),
    row("sin", [](Doubles& y, X x) { piecewise(y, x.a, kItself, sine<false>); }),
    row("cos", [](Doubles& y, X x) { piecewise(y, x.a, kOne, sine<true>); }),
    row("tan", [](Doubles& y, X x) { piecewise(y, x.a, kItself, sleef::tan); }),
    row("sinpi", [](Doubles& y, X x) { piecewise(y, x.a, [](double a) { return pi * a; }, sin_pi); }),
    row("cospi", [](Doubles& y, X x) { piecewise(y, x.a, kOne, cos_pi); }),
    row("asin", [](Doubles& y, X x) { piecewise(y, x.a, kItself, sleef::asin); }),
    row("acos",
        [](Doubles& y, X x) { piecewise(y, x.a, [](double a) { return (pi / 2) - a; }, sleef::acos); }),
    row("atan", [](Doubles& y, X x) { piecewise(y, x.a, kItself, sleef::atan, -0x1p60, 0x1p60); }),
    row("atan2", [](Doubles& y, X x) { sleef::atan2(y, x.a, x.b); }),
    row("sinh", [](Doubles& y, X x) { piecewise(y, x.a, kItself, sleef::sinh, -128, 128); }),
    row("cosh", [](Doubles& y, X x) { piecewise(y, x.a, kOne, sleef::cosh, -128, 128); }),
    row("tanh", [](Doubles& y, X x) { piecewise(y, x.a, kItself, sleef::tanh, -32, 32); }),
    row("asinh", [](Doubles& y, X x) { piecewise(y, x.a, kItself, sleef::asinh); }),
    row("acosh", [](Doubles& y, X x) { piecewise(y, x.a, [](double) { return kNan; }, sleef::acosh, 0.5); }),
    row("atanh", [](Doubles& y, X x) { piecewise(y, x.a, kItself, sleef::atanh, -2, 2); }),
    row("erf", [](Doubles& y,
                  X x) { piecewise(y, x.a, [](double a) { return a / kHalfRootPi; }, sleef::erf, -8, 8); }),
    row("erfc",
        [](Doubles& y, X x) {
          piecewise(y, x.a, [](double a) { return 1 - (a / kHalfRootPi); }, sleef::erfc, -8, 12);
        }),
    row("erfinv",
        [](Doubles& y, X x) { piecewise(y, x.a, [](double a) { return a * kHalfRootPi; }, erf_inverse); }),
    row("erfcinv", [](Doubles& y, X x) { erfc_inverse(y, x.a, 1); }),
    row("normcdf",
        [](Doubles& y, X x) {
          piecewise(y, x.a, [](double a) { return 0.5 + (a * inv_sqrtpi / sqrt2); }, normal_cdf, -16, 12);
        }),
    row("normcdfinv",
        [](Doubles& y, X x) {
          erfc_inverse(y, x.a, 2);
          map_lanes(y, [](double t) { return t == 0 ? 0 : -sqrt2 * t; }, y);
        }),
    row("tgamma", [](Doubles& y, X x) { gamma(y, x.a); }),
    row("lgamma", [](Doubles& y, X x) { log_gamma(y, x.a); }),
};

}  // namespace

std::span<const Formula> approximate_formulas() { return kFormulas; }

}  // namespace lockstep
