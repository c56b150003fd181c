// The error function's relatives. Each is approximated to a known number of bits, and again to more if that
// does not settle its rounding.

#include <stdexcept>

#include "oracles/floats/real.hpp"

namespace lockstep {
namespace {

constexpr mpfr_rnd_t kNear = MPFR_RNDN;

// No approximation here loses more.
constexpr mpfr_prec_t kLostBits = 24;

int settle(mpfr_ptr result, mpfr_rnd_t mode, const auto& approximate) {
  for (const mpfr_prec_t precision : {104, 256}) {
    Real close(precision);
    approximate(close, precision);
    if (mpfr_regular_p(close) == 0 || precision == 256 ||
        mpfr_can_round(close, precision - kLostBits, kNear, MPFR_RNDZ, mpfr_get_prec(result)) != 0) {
      return mpfr_set(result, close, mode);
    }
  }
  return 0;
}

// Within a few per cent: the slope at 0 in the centre, and the leading terms of erfc's expansion in the tail.
void first_guess(mpfr_ptr t, mpfr_srcptr target, bool tail) {
  if (!tail) {
    mpfr_mul_d(t, target, 0.9, kNear);
    return;
  }
  Real other(32);
  Real square(32);
  mpfr_log(square, target, kNear);
  mpfr_neg(square, square, kNear);
  mpfr_mul_d(other, square, 3.14159, kNear);
  mpfr_log(other, other, kNear);
  mpfr_div_2ui(other, other, 1, kNear);
  mpfr_sub(square, square, other, kNear);
  mpfr_sqrt(t, square, kNear);
}

// Solves erf(t) = target, or erfc(t) = target in the tail, for a target of at most 1/2 in size. With u the
// step that Newton's method would take, the inverse's Taylor series goes on u + t u^2 + (1 + 4 t^2) u^3 / 3,
// so the error falls to its fourth power each time. The last step's size bounds what is left.
void solve(mpfr_ptr t, mpfr_srcptr target, bool tail, mpfr_prec_t precision) {
  first_guess(t, target, tail);
  if (mpfr_zero_p(t) != 0) return;
  Real step(precision);
  Real slope(precision);
  Real term(precision);
  Real root_pi(precision);
  mpfr_const_pi(root_pi, kNear);
  mpfr_sqrt(root_pi, root_pi, kNear);
  for (int round = 0; round < 32; ++round) {
    (tail ? mpfr_erfc : mpfr_erf)(step, t, kNear);
    tail ? mpfr_sub(step, step, target, kNear) : mpfr_sub(step, target, step, kNear);
    mpfr_sqr(term, t, kNear);
    mpfr_exp(slope, term, kNear);
    mpfr_mul(slope, slope, root_pi, kNear);
    mpfr_mul(step, step, slope, kNear);
    mpfr_div_2ui(step, step, 1, kNear);

    mpfr_mul_2ui(term, term, 2, kNear);
    mpfr_add_ui(term, term, 1, kNear);
    mpfr_div_ui(term, term, 3, kNear);
    mpfr_fma(term, term, step, t, kNear);
    mpfr_mul(term, term, step, kNear);
    mpfr_fma(step, term, step, step, kNear);
    mpfr_add(t, t, step, kNear);
    // The next term is below 2 t^3 u^4, and t^2 is below 2^10.
    if (mpfr_zero_p(step) != 0 ||
        (4 * (mpfr_get_exp(t) - mpfr_get_exp(step) - 1)) - 31 >= precision - kLostBits + 4)
      return;
  }
  throw std::logic_error("the inverse error function did not converge");
}

// The t with erf(t) = centre, given also tail = 1 - |centre|. Each is exact where it is the smaller.
void invert(mpfr_ptr t, mpfr_srcptr centre, mpfr_srcptr tail, mpfr_prec_t precision) {
  if (mpfr_nan_p(tail) != 0 || mpfr_sgn(tail) < 0) {
    mpfr_set_nan(t);
  } else if (mpfr_zero_p(tail) != 0) {
    mpfr_set_inf(t, mpfr_sgn(centre));
  } else if (mpfr_cmp_d(tail, 0.25) >= 0) {
    solve(t, centre, false, precision);
  } else {
    solve(t, tail, true, precision);
    mpfr_copysign(t, t, centre, kNear);
  }
}

void invert_erfc(mpfr_ptr t, mpfr_srcptr x, mpfr_prec_t precision) {
  Real centre;
  Real tail;
  mpfr_ui_sub(centre, 1, x, kNear);
  mpfr_cmp_ui(x, 1) <= 0 ? mpfr_set(tail, x, kNear) : mpfr_ui_sub(tail, 2, x, kNear);
  invert(t, centre, tail, precision);
}

}  // namespace

int exact_normcdf(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  // These lie closer to 0, 1/2 or 1 than any precision here could tell, and any value as close rounds alike.
  if (mpfr_regular_p(x) != 0 &&
      (mpfr_get_exp(x) < -70 || mpfr_cmp_si(x, 10) > 0 || mpfr_cmp_si(x, -40) < 0)) {
    const bool tiny = mpfr_get_exp(x) < 0;
    Real hair;
    mpfr_set_si_2exp(hair, tiny ? mpfr_sgn(x) : -mpfr_sgn(x), -2000, kNear);
    return mpfr_add_d(result, hair, tiny ? 0.5 : static_cast<double>(mpfr_sgn(x) > 0), mode);
  }
  return settle(result, mode, [&](mpfr_ptr close, mpfr_prec_t precision) {
    Real argument(precision);
    mpfr_sqrt_ui(argument, 2, kNear);
    mpfr_div(argument, x, argument, kNear);
    mpfr_neg(argument, argument, kNear);
    mpfr_erfc(close, argument, kNear);
    mpfr_div_2ui(close, close, 1, kNear);
  });
}

int exact_erfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  Real tail;
  mpfr_abs(tail, x, kNear);
  mpfr_ui_sub(tail, 1, tail, kNear);
  return settle(result, mode, [&](mpfr_ptr t, mpfr_prec_t precision) { invert(t, x, tail, precision); });
}

int exact_erfcinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  return settle(result, mode, [&](mpfr_ptr t, mpfr_prec_t precision) { invert_erfc(t, x, precision); });
}

int exact_normcdfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  Real twice;
  mpfr_mul_2ui(twice, x, 1, kNear);
  return settle(result, mode, [&](mpfr_ptr t, mpfr_prec_t precision) {
    invert_erfc(t, twice, precision);
    if (mpfr_zero_p(t) != 0) return;
    Real factor(precision);
    mpfr_sqrt_ui(factor, 2, kNear);
    mpfr_mul(t, t, factor, kNear);
    mpfr_neg(t, t, kNear);
  });
}

}  // namespace lockstep
