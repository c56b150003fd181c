#pragma once

#include "oracles/vector/isa.hpp"

// SLEEF's double-precision functions on whole tiles. Each is within 3.5 ULP, but not at the far ends of f64's
// range, so callers keep to what an f32 can hold. `out` may be an operand.
// clang-format off
#define LOCKSTEP_SLEEF_UNARY(X)                                                                          \
  X(tan, u35) X(asin, u35) X(acos, u35) X(atan, u35) X(sinh, u35) X(cosh, u35) X(tanh, u35) X(asinh, u10) \
  X(acosh, u10) X(atanh, u10) X(exp, u10) X(exp2, u35) X(exp10, u35) X(expm1, u10) X(log, u35)           \
  X(log1p, u10) X(cbrt, u35) X(erf, u10) X(erfc, u15) X(tgamma, u10) X(lgamma, u10)
#define LOCKSTEP_SLEEF_BINARY(X) X(atan2, u35) X(pow, u10) X(fmod, )
// clang-format on

namespace lockstep::sleef {

#define LOCKSTEP_DECLARE(name, accuracy) void name(Doubles& out, const Doubles& a);
LOCKSTEP_SLEEF_UNARY(LOCKSTEP_DECLARE)
#undef LOCKSTEP_DECLARE

#define LOCKSTEP_DECLARE(name, accuracy) void name(Doubles& out, const Doubles& a, const Doubles& b);
LOCKSTEP_SLEEF_BINARY(LOCKSTEP_DECLARE)
#undef LOCKSTEP_DECLARE

}  // namespace lockstep::sleef
