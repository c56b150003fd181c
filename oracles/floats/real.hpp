#pragma once

#include <mpfr.h>

#include <array>

namespace lockstep {

// An MPFR number of up to 256 bits that needs no allocation.
class Real {
 public:
  explicit Real(mpfr_prec_t precision = 64) {
    mpfr_custom_init(limbs_.data(), precision);
    mpfr_custom_init_set(value_, MPFR_ZERO_KIND, 0, precision, limbs_.data());
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() = default;

  // NOLINTBEGIN(google-explicit-constructor): MPFR's calls then read as they do in its manual
  operator mpfr_ptr() { return value_; }
  operator mpfr_srcptr() const { return value_; }
  // NOLINTEND(google-explicit-constructor)
  mpfr_ptr operator->() { return value_; }  // for its macros

 private:
  std::array<mp_limb_t, 4> limbs_{};
  mpfr_t value_;
};

// What MPFR lacks, in its own manner: each rounds to `result`'s precision, and says in which direction.
int exact_normcdf(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode);
int exact_erfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode);
int exact_erfcinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode);
int exact_normcdfinv(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode);

}  // namespace lockstep
