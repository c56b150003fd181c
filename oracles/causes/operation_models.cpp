// Mistakes in one operation, each as the formula that is computed instead; formula.hpp has the notation.

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "oracles/causes/rows.hpp"

namespace lockstep::causes {
namespace {

constexpr std::string_view kQuotients = "div_trunc div_floor";
constexpr std::string_view kRemainders = "rem_trunc mod_floor";
constexpr std::string_view kComparisons = "eq ne lt le gt ge";
constexpr std::string_view kWholes = "floor ceil trunc rint round_away";

constexpr auto kRows = std::to_array<Row>({
    {"subnormals-flushed", "", any_float, "flush(op(flush(_))); op(flush(_)); flush(op(_))"},
    {"subnormals-flushed", "", floats,
     "op(select(lt(abs(_), TINY), 0, _)); op(select(and(ne(_, 0), eq(flush(_), 0)), 0, _))", 1},
    // Hardware may flush a result before it is rounded up to a normal number.
    {"subnormals-flushed", "mul div cast", to_float,
     "select(lt(abs(op_rz(_)), TINY), copysign(0, op(_)), op(_))"},
    // A comparison flushes, and the choice that follows it does not.
    {"subnormals-flushed", "clip", floats,
     "select(gt(flush(b), flush(c)), c, select(lt(flush(a), flush(b)), b, select(gt(flush(a), flush(c)), c, "
     "a)))"},
    {"subnormals-flushed", "nextafter", floats,
     "select(gt(abs(op(flush(_))), abs(flush(op(flush(_))))), copysign(TINY, op(flush(_))), op(flush(_)))"},
    {"fma-unfused", "fma fma_rn", floats, "add(mul(a, b), c)"},
    {"negation-by-subtraction", "neg", floats, "sub(0, a)"},
    {"quotient-rounded-first", "div_floor", floats,
     "floor(div(a, b)); floor(flush(div(a, b))); floor(flush(div(flush(a), flush(b))))"},
    {"quotient-rounded-first", "div_trunc", floats, "trunc(div(a, b))"},
    {"quotient-rounded-first", "div_floor", wider_float,
     "T(floor(div(P(a), P(b)))); T(floor(flush(div(P(a), P(b))))); T(floor(flush(div(flush(P(a)), "
     "flush(P(b))))))"},
    {"quotient-rounded-first", "div_trunc", wider_float, "T(trunc(div(P(a), P(b))))"},
    {"remainder-by-formula", "mod_floor", floats,
     "sub(a, mul(floor(div(a, b)), b)); fma(neg(floor(div(a, b))), b, a); "
     "select(lt(mul(sign(fma(neg(trunc(div(a, b))), b, a)), b), 0), add(fma(neg(trunc(div(a, b))), b, a), "
     "b), "
     "fma(neg(trunc(div(a, b))), b, a)); "
     "select(lt(mul(sign(sub(a, mul(trunc(div(a, b)), b))), b), 0), add(sub(a, mul(trunc(div(a, b)), b)), "
     "b), "
     "sub(a, mul(trunc(div(a, b)), b)))"},
    {"remainder-by-formula", "rem_trunc", floats,
     "sub(a, mul(trunc(div(a, b)), b)); fma(neg(trunc(div(a, b))), b, a)"},
    {"remainder-by-formula", "mod_floor", wider_float,
     "T(sub(P(a), mul(floor(div(P(a), P(b))), P(b)))); T(fma(neg(floor(div(P(a), P(b)))), P(b), P(a)))"},
    {"remainder-by-formula", "rem_trunc", wider_float,
     "T(sub(P(a), mul(trunc(div(P(a), P(b))), P(b)))); T(fma(neg(trunc(div(P(a), P(b)))), P(b), P(a)))"},
    // The same with -ftz.
    {"remainder-by-formula", "mod_floor", floats,
     "flush(fma(neg(floor(flush(div(flush(a), flush(b))))), flush(b), flush(a)))"},
    {"remainder-by-formula", "mod_floor", wider_float,
     "T(flush(fma(neg(floor(flush(div(P(flush(a)), P(flush(b)))))), P(flush(b)), P(flush(a))))); "
     "flush(fma(neg(T(floor(flush(div(P(flush(a)), P(flush(b))))))), flush(b), flush(a)))"},
    {"remainder-by-formula", "mod_floor", wider_float,
     "T(add(fma(neg(trunc(div(P(a), P(b)))), P(b), P(a)), select(lt(mul(sign(fma(neg(trunc(div(P(a), "
     "P(b)))), "
     "P(b), P(a))), P(b)), 0), P(b), -0.0)))"},
    // LLVM's own expansion gives the dividend for an infinite divisor.
    {"remainder-by-formula", "rem_trunc mod_floor", floats, "select(isinf(b), a, op(_))", 1},
    {"remainder-by-formula", "rem_nearest", floats,
     "sub(a, mul(rint(div(a, b)), b)); fma(neg(rint(div(a, b))), b, a)"},
    {"remainder-by-formula", "modf_fraction", floats, "sub(a, trunc(a)); sub(a, floor(a))"},
    {"reciprocal-multiply", "div div_rn", floats, "mul(a, rcp(b))"},
    {"reciprocal-multiply", "div", wider_float, "T(mul(P(a), rcp(P(b))))"},
    {"reciprocal-multiply", "div_floor", floats, "floor(mul(a, rcp(b)))", 1},
    {"reciprocal-multiply", "div_trunc", floats, "trunc(mul(a, rcp(b)))", 1},
    {"reciprocal-multiply", "div_trunc", int_as_float, "T(mul(P(a), rcp(P(b))))", 2},

    {"division-truncates", "div_floor", any, "div_trunc(a, b)"},
    {"division-truncates", "mod_floor", any, "rem_trunc(a, b)"},
    {"division-truncates", "avg_floor avg_ceil", ints,
     "select(lt(avg_floor(a, b), 0), avg_ceil(a, b), avg_floor(a, b))"},
    {"division-truncates", "shr", signed_ints,
     "neg(T(shr(U(neg(a)), U(b)))); select(lt(a, 0), neg(T(shr(U(neg(a)), U(b)))), op(_))"},
    {"division-floors", "div_trunc", any,
     "div_floor(a, b); select(and(gt(b, 0), eq(popcount(b), 1)), div_floor(a, b), op(_))"},
    {"division-floors", "rem_trunc", any,
     "mod_floor(a, b); select(and(gt(b, 0), eq(popcount(b), 1)), mod_floor(a, b), op(_))"},
    {"division-floors", "avg_ceil", ints, "avg_floor(a, b)"},
    {"division-euclidean", kQuotients, any, "add(div_floor(a, b), T(lt(mod_floor(a, b), 0)))"},
    {"division-euclidean", kRemainders, any,
     "select(lt(mod_floor(a, b), 0), sub(mod_floor(a, b), b), mod_floor(a, b))"},
    {"division-rounds-up", kQuotients, any,
     "add(div_floor(a, b), T(ne(mod_floor(a, b), 0))); "
     "add(div_trunc(a, b), mul(sign(rem_trunc(a, b)), sign(b)))"},
    {"division-rounds-up", kRemainders, any, "select(eq(mod_floor(a, b), 0), 0, sub(mod_floor(a, b), b))"},
    {"division-rounds-up", "avg_floor", ints, "avg_ceil(a, b)"},
    {"division-rounds-to-nearest", kQuotients, floats, "rint(div(a, b)); round_away(div(a, b))"},
    {"division-rounds-to-nearest", kQuotients, ints,
     "T(rint(div(f64(a), f64(b)))); T(round_away(div(f64(a), f64(b))))"},
    {"division-rounds-to-nearest", kRemainders, any, "T(rem_nearest(f64(a), f64(b)))"},
    {"floor-correction", "div_floor", any,
     "sub(div_trunc(a, b), T(ne(lt(a, 0), lt(b, 0)))); sub(div_trunc(a, b), T(lt(rem_trunc(a, b), 0))); "
     "sub(div_trunc(a, b), T(ne(lt(rem_trunc(a, b), 0), lt(b, 0)))); sub(div_trunc(a, b), T(lt(a, 0))); "
     "sub(div_trunc(a, b), T(and(lt(div_trunc(a, b), 0), ne(rem_trunc(a, b), 0))))"},
    {"floor-correction", "mod_floor", any,
     "select(ne(lt(a, 0), lt(b, 0)), add(rem_trunc(a, b), b), rem_trunc(a, b)); "
     "select(ne(lt(rem_trunc(a, b), 0), lt(b, 0)), add(rem_trunc(a, b), b), rem_trunc(a, b)); "
     "select(lt(rem_trunc(a, b), 0), add(rem_trunc(a, b), b), rem_trunc(a, b)); "
     "add(rem_trunc(a, b), and(T(lt(rem_trunc(a, b), 0)), b))"},

    {"formula-overflows", "div_floor", signed_ints,
     "div_trunc(select(and(gt(a, 0), lt(b, 0)), sub(sub(a, b), 1), select(and(lt(a, 0), gt(b, 0)), "
     "add(sub(a, b), 1), a)), b); "
     "div_trunc(select(ne(lt(a, 0), lt(b, 0)), add(sub(a, b), sign(b)), a), b); div_trunc(sub(a, "
     "mod_floor(a, b)), b)"},
    {"formula-overflows", "div_trunc", signed_ints, "mul(div_trunc(abs(a), abs(b)), mul(sign(a), sign(b)))"},
    {"formula-overflows", "mod_floor", ints, "rem_trunc(add(rem_trunc(a, b), b), b)"},
    {"formula-overflows", "avg_floor", ints,
     "shr(add(a, b), 1); div_trunc(add(a, b), 2); add(a, shr(sub(b, a), 1))"},
    {"formula-overflows", "avg_ceil", ints,
     "shr(add(add(a, b), 1), 1); div_trunc(add(add(a, b), 1), 2); sub(a, shr(sub(a, b), 1))"},
    {"formula-overflows", "abs_diff", ints, "T(abs(S(sub(a, b))))"},
    {"formula-overflows", kComparisons, ints, "op(S(sub(a, b)), 0)", 2},
    {"formula-overflows", "min", ints, "select(lt(S(sub(a, b)), 0), a, b)", 2},
    {"formula-overflows", "max", ints, "select(lt(S(sub(a, b)), 0), b, a)", 2},
    {"formula-overflows", "sub_sat", signed_ints, "add_sat(a, neg(b))"},
    {"formula-overflows", "gcd", signed_ints, "euclid(abs(a), abs(b)); euclid(abs(b), abs(a))"},
    {"formula-overflows", "hypot", floats,
     "sqrt(add(mul(a, a), mul(b, b))); sqrt(fma(a, a, mul(b, b))); sqrt(fma(b, b, mul(a, a)))"},
    {"formula-overflows", "ldexp", floats, "mul(a, exp2(T(b))); mul(a, pow(2, T(b))); mul(a, ldexp(1, b))"},
    {"formula-overflows", "tanh", floats, "div(sub(exp(add(a, a)), 1), add(exp(add(a, a)), 1))"},

    {"integer-through-float", "", int_too_long, "R(op(P(_))); op(T(P(_))); R(P(op(_)))", 0.5},
    {"integer-through-float", "div_trunc", int_too_long, "T(div(P(a), P(b)))"},
    {"integer-through-float", "div_floor", int_too_long, "T(floor(div(P(a), P(b))))"},
    {"integer-through-float", "mod_floor", int_too_long, "T(sub(P(a), mul(floor(div(P(a), P(b))), P(b))))"},
    {"integer-through-float", "sign", int_as_float, "T(copysign(1, P(a)))"},
    {"float-through-integer", kWholes, float_as_int, "T(P(op(_))); copysign(T(P(op(_))), a)"},
    {"float-through-integer", "abs min max fmin fmax sign rem_trunc", float_as_int,
     "T(op(P(_))); T(abs(P(a)))"},
    {"float-through-integer", "cast", float_as_int, "R(P(a))"},

    {"signedness",
     "lt le gt ge min max clip div_trunc div_floor rem_trunc mod_floor shr mul_hi abs sign cast", ints,
     "R(op(O(_)))", 0.5},
    {"signedness", "", ints, "R(op(O(_)))", 1.5},
    {"signedness", "cast", to_int, "R(Q(a))", 0.5},
    {"signedness", "cast_sat", to_int, "R(cast_sat_Q(a))", 1},
    {"signedness", "rotl", ints, "or(shl(a, and(b, sub(W, 1))), T(shr(S(a), S(and(neg(b), sub(W, 1))))))"},
    {"signedness", "rotr", ints, "or(T(shr(S(a), S(and(b, sub(W, 1))))), shl(a, and(neg(b), sub(W, 1))))"},
    {"shift-count-wraps", "shl shr", ints,
     "op(a, and(b, sub(W, 1))); op(a, and(b, 31)); op(a, and(b, 63)); op(a, T(u8(b))); op(a, T(u32(b)))"},
    {"shift-count-clamped", "shl shr rotl rotr", ints,
     "op(a, T(min(U(b), sub(U(W), 1)))); op(a, T(min(U(b), W)))"},
    {"saturates", "add add_wrap", ints, "add_sat(a, b)", 1},
    {"saturates", "sub sub_wrap", ints, "sub_sat(a, b)", 1},
    {"saturates", "mul mul_wrap", ints, "mul_sat(a, b)", 1},
    {"saturates", "neg", ints, "sub_sat(0, a)", 2},
    {"saturates", "abs", ints, "max(a, sub_sat(0, a))", 2},
    {"saturates", "cast cast_rn", any, "cast_sat_R(a)"},
    {"saturates", "add sub mul div fma", floats, "cast_sat_T(op(_)); T(cast_sat_T(op(f64(_))))", 1},
    {"not-saturated", "add_sat", ints, "add(a, b)"},
    {"not-saturated", "sub_sat", ints, "sub(a, b)"},
    {"not-saturated", "mul_sat", ints, "mul(a, b)"},
    {"not-saturated", "add_sat sub_sat mul_sat cast_sat", to_int, "max(op(_), neg(R(shr(Q(-1), 1))))"},
    {"not-saturated", "cast_sat", int_to_int, "R(a)"},
    {"not-saturated", "cast_sat", to_float, "R(a)"},
    {"not-saturated", "cast_sat cast", wider_result, "R(cast_sat_P(a))"},
    {"not-saturated", "cast_sat cast", float_to_int, "select(eq(f64(op(_)), trunc(f64(a))), op(_), MIN)"},

    {"zero-sign", "", to_float, "add(op(_), 0)"},
    {"zero-sign", "", floats, "op(add(_, 0))"},
    {"zero-sign", "abs", floats, "select(lt(a, 0), neg(a), a); select(gt(a, 0), a, neg(a))"},
    {"zero-sign", "add sub", floats, "select(eq(b, 0), a, op(_)); select(eq(a, 0), b, op(_))"},
    {"zero-sign", "mod_floor", floats, "select(eq(op(_), 0), copysign(0, a), op(_))", -0.5},
    {"zero-sign", "div_floor", floats,
     "select(eq(op(_), 0), copysign(0, b), op(_)); select(eq(op(_), 0), copysign(0, neg(b)), op(_))", -1},
    {"zero-sign", "signbit", floats, "lt(a, 0)"},
    {"zero-sign", "copysign", floats, "select(lt(b, 0), neg(abs(a)), abs(a))"},
    {"zero-sign", "min max fmin fmax", floats, "select(eq(a, b), a, op(_)); select(eq(a, b), b, op(_))"},
    {"nan-handling", "min", floats, "fmin(a, b)"},
    {"nan-handling", "max", floats, "fmax(a, b)"},
    {"nan-handling", "fmin", floats, "min(a, b)"},
    {"nan-handling", "fmax", floats, "max(a, b)"},
    {"nan-handling", "min fmin", floats,
     "select(lt(a, b), a, b); select(lt(b, a), b, a); select(le(a, b), a, b); select(le(b, a), b, a)"},
    {"nan-handling", "max fmax", floats,
     "select(gt(a, b), a, b); select(gt(b, a), b, a); select(ge(a, b), a, b); select(ge(b, a), b, a)"},
    {"nan-handling", kComparisons, floats, "ne(op(_), or(isnan(a), isnan(b)))"},
    {"nan-handling", "sign saturate", floats,
     "select(isnan(a), 0, op(_)); select(isnan(a), 1, op(_)); select(isnan(a), a, op(_)); T(sub(i32(gt(a, "
     "0)), i32(lt(a, 0))))"},
    {"nan-handling", "isnan isinf isfinite signbit cast", to_bool,
     "ne(op(_), isnan(a)); and(op(_), not(isnan(a)))"},
    {"nan-handling", "copysign", floats, "select(isnan(b), abs(a), op(_))"},
    {"nan-handling", "fdim", floats, "fmax(sub(a, b), 0); select(gt(a, b), sub(a, b), 0)"},
    {"nan-handling", "cast_sat", floats,
     "op(select(isnan(a), inf, a)); op(select(isnan(a), -inf, a)); op(select(isnan(a), 0, a))"},
    {"float-compared-as-bits", kComparisons, floats, "op(bits_S(_)); op(bits_U(_))"},
    {"float-compared-as-bits", "min fmin", floats,
     "bits_T(min(bits_S(a), bits_S(b))); bits_T(min(bits_U(a), bits_U(b)))"},
    {"float-compared-as-bits", "max fmax", floats,
     "bits_T(max(bits_S(a), bits_S(b))); bits_T(max(bits_U(a), bits_U(b)))"},

    {"double-rounding", "cast cast_rn cast_sat", between, "op(P(a))"},
    {"double-rounding", "fma", wider_float, "T(op(P(_))); T(add(mul(P(a), P(b)), P(c)))"},
    {"rounding-mode", "cast cast_rn cast_rz cast_ru cast_rd", any_float, "op_rn(_); op_rz(_)", -1},
    // Half of all errors of one ULP look like this.
    {"rounding-mode", "", any_float, "op_rn(_); op_rz(_); op_ru(_); op_rd(_)", 2},
    {"rounding-mode", "cast cast_rn cast_rz cast_ru cast_rd", float_to_int,
     "R(round_away(a)); R(floor(add(a, 0.5)))"},
    {"rounding-mode", "cast_sat", float_to_int, "op(rint(a)); op(floor(a)); op(round_away(a))"},
    {"rounding-mode", "cast cast_rn", float_to_float,
     "select(eq(sub(a, T(op_rd(_))), sub(T(op_ru(_)), a)), select(lt(a, 0), op_rd(_), op_ru(_)), op(_))"},
    {"rounding-to-whole", "rint round_away", floats, "rint(a); round_away(a)", -2},
    {"rounding-to-whole", kWholes, floats, "trunc(a); floor(a); ceil(a); rint(a); round_away(a)"},
    {"rounding-to-whole", "rint round_away", floats,
     "floor(add(a, 0.5)); trunc(add(a, copysign(0.5, a))); copysign(floor(add(abs(a), 0.5)), a); "
     "trunc(add(a, 0.5))",
     -1},
    {"rounding-to-whole", "ceil", floats, "add(floor(a), 1)", 1},

    {"narrower-type", "", narrower_int, "R(op(P(_))); op(T(P(_)))", 1},
    {"narrower-type", "", narrower_result, "R(P(op(_)))", 1},
    {"narrower-type", "cast cast_sat", narrower_result, "R(cast_sat_P(a))", 1},
    {"narrower-type", "", narrower_float, "R(op(P(_))); op(T(P(_))); R(P(op(_))); R(P(op(T(P(_)))))", 1},
    {"narrower-type", "mul mul_wrap", ints,
     "mul(shr(shl(a, sub(W, 24)), sub(W, 24)), shr(shl(b, sub(W, 24)), sub(W, 24)))", 3},
    {"wider-type", "", wider_int, "R(op(P(_))); R(op(P(U(_))))"},
    {"carry-lost", "add add_wrap sub sub_wrap", longs, "or(shl(op(shr(_, H)), H), T(u32(op(_))))"},
    {"carry-lost", "mul mul_wrap", longs,
     "add(T(u32(op(_))), shl(add(mul(shr(a, H), b), mul(a, shr(b, H))), H))"},
    {"carry-lost", "mul_hi", longs,
     "add(mul(shr(a, H), shr(b, H)), add(shr(mul(shr(a, H), T(u32(b))), H), shr(mul(T(u32(a)), shr(b, H)), "
     "H)))"},
    {"zero-not-special", "clz ctz ffs", ints,
     "select(eq(a, 0), 0, op(_)); select(eq(a, 0), -1, op(_)); select(eq(a, 0), sub(W, 1), op(_)); "
     "select(eq(a, 0), add(W, 1), op(_)); select(eq(a, 0), 32, op(_))"},
    {"zero-not-special", "sign", any,
     "select(lt(a, 0), -1, 1); select(gt(a, 0), 1, -1); select(eq(a, 0), 1, op(_)); select(eq(a, 0), "
     "copysign(1, a), op(_))"},
    {"zero-not-special", "pow", any, "select(eq(a, 0), 0, op(_)); select(eq(b, 0), a, op(_))"},
    {"zero-not-special", "gcd", ints, "select(or(eq(a, 0), eq(b, 0)), 0, op(_))"},
    {"infinity-as-finite", "cast", from_e5m2,
     "select(isfinite(f32(a)), op(_), R(copysign(mul(f32(add(and(bits_u8(a), 3), 4)), 16384), "
     "f32(bits_i8(a)))))"},
    {"infinity-as-finite", "cast", from_half,
     "select(isfinite(a), op(_), R(copysign(mul(f32(add(and(bits_u16(a), 1023), 1024)), 64), "
     "f32(bits_i16(a)))))"},

    {"function-rewritten", "pow", floats,
     "select(eq(b, 0.5), sqrt(a), op(_)); select(eq(b, -0.5), rsqrt(a), op(_)); exp(mul(b, log(a))); "
     "exp2(mul(b, log2(a)))"},
    {"function-rewritten", "expm1", floats, "sub(exp(a), 1)"},
    {"function-rewritten", "log1p", floats, "log(add(a, 1))"},
    {"function-rewritten", "erfc", floats, "sub(1, erf(a))"},
    {"function-rewritten", "erfcinv", floats, "erfinv(sub(1, a))"},
    {"function-rewritten", "normcdf", floats, "mul(0.5, add(1, erf(mul(a, 0.7071067811865476))))"},
    {"function-rewritten", "sinpi", floats, "sin(mul(a, 3.141592653589793))"},
    {"function-rewritten", "cospi", floats, "cos(mul(a, 3.141592653589793))"},
    {"function-rewritten", "exp", floats, "exp2(mul(a, 1.4426950408889634))"},
    {"function-rewritten", "exp2", floats, "exp(mul(a, 0.6931471805599453))"},
    {"function-rewritten", "exp10", floats,
     "exp(mul(a, 2.302585092994046)); exp2(mul(a, 3.321928094887362))"},
    {"function-rewritten", "sinh", floats,
     "mul(0.5, sub(exp(a), exp(neg(a)))); mul(0.5, sub(exp(a), rcp(exp(a))))"},
    {"function-rewritten", "cosh", floats, "mul(0.5, add(exp(a), exp(neg(a))))"},
    {"function-rewritten", "asinh", floats, "log(add(a, sqrt(add(mul(a, a), 1))))"},
    {"function-rewritten", "atanh", floats, "mul(0.5, log(div(add(1, a), sub(1, a))))"},
    {"function-rewritten", "atan2", floats, "atan(div(a, b))"},
    {"function-rewritten", "cbrt", floats, "pow(a, div(1, 3))"},
    {"function-rewritten", "sqrt", floats, "mul(a, rsqrt(a))"},
    {"function-rewritten", "lgamma", floats, "log(abs(tgamma(a))); log(tgamma(a))"},
    {"bits-reinterpreted", "cast", same_size, "bits_R(a)"},
    {"bits-reinterpreted", "cast", to_bool, "ne(bits_U(a), 0); bits_R(a)"},
    {"operands-swapped",
     "sub sub_wrap sub_sat div div_trunc div_floor rem_trunc mod_floor pow shl shr rotl rotr lt le gt ge "
     "atan2 copysign fdim nextafter",
     any, "op(b, a)", 1},
    {"operands-swapped", "select", any, "select(a, c, b)", 2},
    {"operands-swapped", "fma dot4 clip", any, "op(a, c, b)", 2},
    {"operation-dropped", "neg abs not floor ceil trunc rint round_away saturate byteswap bitreverse clip",
     any, "a", 1},

    {"true-as-minus-one", "cast", from_bool, "sub(0, op(_)); mul(op(_), 255)"},
    {"true-as-minus-one", "lt le gt ge min max", bools, "R(op(neg(i8(_))))"},
    {"bool-arithmetic", "add", bools, "ne(a, b)"},
    {"bool-arithmetic", "not", bools, "R(not(u8(a)))"},
    {"bool-truncated", "cast", int_to_bool, "ne(and(a, 1), 0); ne(u8(a), 0); gt(a, 0); ne(i32(a), 0)"},
    {"bool-truncated", "cast", float_to_bool,
     "ne(i64(a), 0); ne(u8(i64(a)), 0); gt(a, 0); ne(and(i64(a), 1), 0)", 0.5},
    {"division-biased", "div_ceil", ints,
     "div_trunc(sub(add(a, b), 1), b); div_floor(sub(add(a, b), 1), b); add(div_trunc(sub(a, 1), b), 1); "
     "add(div_floor(sub(a, 1), b), 1); div_trunc(select(gt(a, 0), sub(add(a, b), 1), a), b)"},
    {"division-biased", "div_floor", signed_ints,
     "div_trunc(select(lt(a, 0), add(sub(a, b), 1), a), b); div_trunc(add(sub(a, b), 1), b)", 2},
    {"division-truncates", "div_ceil", any, "div_trunc(a, b)", 1},
    {"division-floors", "div_ceil", any, "div_floor(a, b)", 2},
    {"floor-correction", "div_ceil", ints,
     "add(div_trunc(a, b), T(ne(rem_trunc(a, b), 0))); add(div_trunc(a, b), T(gt(rem_trunc(a, b), 0)))"},
    {"formula-overflows", "div_ceil", ints,
     "div_trunc(sub(add(a, b), 1), b); div_floor(sub(add(a, b), 1), b); neg(div_floor(neg(a), b)); "
     "neg(div_floor(a, neg(b)))"},
    {"integer-through-float", "div_ceil", int_too_long, "T(ceil(div(P(a), P(b))))"},
    {"clamp-order", "clip", any, "max(min(a, c), b); select(lt(a, b), b, select(gt(a, c), c, a))"},
    {"infinity-not-special", "isinf", floats, "and(op(_), not(op(_))); gt(a, MAX)"},
    {"infinity-not-special", "isfinite", floats, "not(isnan(a))"},
    {"infinity-not-special", "", floats, "op(select(isinf(_), copysign(MAX, _), _))", 1},
    {"type-confused", "", other_kind, "bits_R(op(bits_P(_))); op(bits_P(_))", 1},
});

// Forms that explain values, and excuse no known failure.
constexpr auto kExplainingRows = std::to_array<Row>({
    {"formula-overflows", "acosh", floats,
     "log(add(a, sqrt(sub(mul(a, a), 1)))); select(isinf(mul(a, a)), inf, op(_)); select(isinf(add(a, a)), "
     "inf, op(_))"},
    {"formula-overflows", "asinh", floats,
     "copysign(log(add(abs(a), sqrt(add(mul(a, a), 1)))), a); select(isinf(mul(a, a)), copysign(inf, a), "
     "op(_)); "
     "log(add(a, sqrt(add(mul(a, a), 1)))); select(isinf(add(a, a)), copysign(inf, a), op(_))"},
    {"formula-overflows", "sinh cosh", floats, "select(isinf(exp(abs(a))), mul(op(_), inf), op(_))"},
    {"formula-overflows", "tanh", floats,
     "select(isinf(exp(add(a, a))), nan, op(_)); select(isinf(exp(abs(a))), nan, op(_)); "
     "select(isinf(exp(mul(a, -2))), nan, op(_))"},
    {"formula-overflows", "atan", floats, "asin(div(a, sqrt(add(mul(a, a), 1))))", 1},
    {"formula-overflows", "hypot", floats, "select(isinf(add(mul(a, a), mul(b, b))), inf, op(_))"},
    {"formula-overflows", "lgamma", floats, "select(isinf(tgamma(a)), inf, op(_))"},
    {"formula-overflows", "pow", floats, "select(lt(b, 0), rcp(pow(a, neg(b))), op(_))", 1},
    {"formula-overflows", "abs", floats, "sqrt(mul(a, a))", 2},
    {"formula-overflows", "div_floor div_trunc", signed_ints, "select(lt(b, 0), op(neg(a), neg(b)), op(_))",
     1},
    {"formula-overflows", "div_floor", signed_ints,
     "select(ne(lt(a, 0), lt(b, 0)), neg(div_trunc(sub(add(abs(a), abs(b)), 1), abs(b))), op(_)); "
     "sub(div_trunc(a, b), T(and(lt(mul(a, b), 0), ne(rem_trunc(a, b), 0)))); "
     "sub(div_trunc(a, b), T(lt(mul(rem_trunc(a, b), b), 0)))",
     1},
    {"formula-overflows", "rem_trunc", signed_ints, "mul(rem_trunc(abs(a), abs(b)), sign(a))", 1},
    {"formula-overflows", "mod_floor", any,
     "select(lt(mul(rem_trunc(a, b), b), 0), add(rem_trunc(a, b), b), rem_trunc(a, b)); "
     "select(and(lt(mul(a, b), 0), ne(rem_trunc(a, b), 0)), add(rem_trunc(a, b), b), rem_trunc(a, b))",
     1},
    {"remainder-by-formula", "mod_floor", floats, "rem_trunc(add(rem_trunc(a, b), b), b)", 1},

    {"function-rewritten", "acosh", floats, "log(add(a, sqrt(sub(mul(a, a), 1))))"},
    {"function-rewritten", "asinh", floats, "copysign(log(add(abs(a), sqrt(add(mul(a, a), 1)))), a)"},
    {"function-rewritten", "atanh", floats, "mul(0.5, sub(log(add(1, a)), log(sub(1, a))))"},
    {"function-rewritten", "tanh", floats,
     "sub(div(2, add(1, exp(mul(a, -2)))), 1); sub(1, div(2, add(exp(add(a, a)), 1))); "
     "div(sub(exp(add(a, a)), 1), add(exp(add(a, a)), 1)); div(sub(exp(a), exp(neg(a))), add(exp(a), "
     "exp(neg(a))))"},
    {"function-rewritten", "tan", floats, "div(sin(a), cos(a))", 1},
    {"function-rewritten", "sin cos tan", floats, "op(rem_trunc(a, 6.283185307179586))", 1},
    {"function-rewritten", "asin", floats, "atan2(a, sqrt(sub(1, mul(a, a))))", 1},
    {"function-rewritten", "acos", floats,
     "sub(1.5707963267948966, asin(a)); atan2(sqrt(sub(1, mul(a, a))), a)", 1},
    {"function-rewritten", "log2", floats,
     "mul(log(a), 1.4426950408889634); div(log(a), 0.6931471805599453)"},
    {"function-rewritten", "log10", floats,
     "mul(log(a), 0.4342944819032518); div(log(a), 2.302585092994046)"},
    {"function-rewritten", "logb", floats, "floor(log2(abs(a)))"},
    {"function-rewritten", "sqrt", floats, "rcp(rsqrt(a)); pow(a, 0.5)", 1},
    {"function-rewritten", "cbrt", floats, "exp(div(log(a), 3)); copysign(pow(abs(a), div(1, 3)), a)", 1},
    {"function-rewritten", "pow", floats, "pow(abs(a), b)", 1},
    {"function-rewritten", "hypot", floats,
     "sqrt(add(mul(a, a), mul(b, b))); mul(max(abs(a), abs(b)), hypot(1, div(min(abs(a), abs(b)), "
     "max(abs(a), abs(b)))))",
     1},
    {"function-rewritten", "sign", floats, "div(a, abs(a))", 1},
    {"function-rewritten", "copysign", floats, "mul(abs(a), sign(b)); mul(a, copysign(1, b))", 1},
    {"function-rewritten", "select", floats,
     "add(mul(T(a), b), mul(sub(1, T(a)), c)); add(c, mul(T(a), sub(b, c)))"},
    {"function-rewritten", "max fmax", floats,
     "mul(0.5, add(add(a, b), abs(sub(a, b)))); mul(a, T(gt(a, b)))", 2},
    {"function-rewritten", "min fmin", floats, "mul(0.5, sub(add(a, b), abs(sub(a, b))))", 2},

    {"integer-through-float", "pow", int_as_float,
     "T(exp2(mul(P(b), log2(P(a))))); T(exp(mul(P(b), log(P(a)))))", 1},
    {"integer-through-float", "rem_trunc", int_too_long, "T(sub(P(a), mul(trunc(div(P(a), P(b))), P(b))))",
     1},
    // On x86, a conversion that is out of range gives the smallest integer.
    {"float-through-integer", kWholes, float_as_int, "T(select(eq(T(P(op(_))), op(_)), P(op(_)), MIN))"},
    {"wider-type", "nextafter", wider_float, "T(op(P(_)))", -2},
    {"float-through-integer", "pow", floats, "pow(a, trunc(b))"},
    {"float-through-integer", "mod_floor div_floor div_trunc", float_as_int, "T(op(P(_)))"},
    {"reciprocal-multiply", "div", floats, "flush(mul(flush(a), flush(rcp(flush(b)))))"},
    {"division-truncates", "div", floats, "trunc(div(a, b))", 3},
    {"rounding-to-whole", "rint", floats, "sub(add(a, 8388608), 8388608); sub(add(a, 12582912), 12582912)",
     1},
    {"rounding-to-whole", "floor", floats, "select(lt(a, 0), sub(trunc(a), 1), trunc(a))", 1},
    {"nan-handling", "clip", floats,
     "fmin(fmax(a, b), c); fmax(fmin(a, c), b); select(lt(a, b), b, select(gt(a, c), c, a))"},
    {"nan-handling", "cast", floats,
     "op(select(isnan(a), 0, a)); op(select(isnan(a), inf, a)); op(select(isnan(a), MAX, a))"},
    {"float-compared-as-bits", "clip", floats, "bits_T(op(bits_S(_)))"},
});

// One operation of a set is easily taken for another.
constexpr auto kAlike = std::to_array<std::string_view>({kComparisons,
                                                         "min max",
                                                         "fmin fmax",
                                                         "and or xor",
                                                         "add sub",
                                                         "sub abs_diff fdim",
                                                         "mul mul_hi",
                                                         "neg not",
                                                         "shl shr",
                                                         "shl rotl",
                                                         "shr rotr",
                                                         "rotl rotr",
                                                         "clz ctz ffs",
                                                         "bitreverse byteswap",
                                                         "exp exp2 exp10 expm1",
                                                         "log log2 log10 log1p",
                                                         "sin cos sinpi cospi",
                                                         "sincos_sin sincos_cos",
                                                         "sinh cosh",
                                                         "asin acos",
                                                         "sqrt rsqrt",
                                                         "cbrt rcbrt",
                                                         "erf erfc",
                                                         "tgamma lgamma",
                                                         "isnan isinf"});

std::map<std::string, std::string> calls_of_the_alike() {
  std::map<std::string, std::string> calls;
  for (const std::string_view alike : kAlike) {
    for (const std::string& name : split(alike, ' '))
      calls[name] = name + (operand_types(operation_named(name), Type::F32).size() == 1 ? "(a)" : "(a, b)");
  }
  return calls;
}

}  // namespace

void propose_formulas(ModelFitter& fitter) {
  const Nodes nodes = nodes_of(fitter);
  for (const Row& row : kRows) propose_row(fitter, nodes, row);
  for (const Row& row : kExplainingRows) propose_row(fitter, nodes, row, false);
  static const std::map<std::string, std::string> calls = calls_of_the_alike();
  for (const std::string_view alike : kAlike) {
    if (std::ranges::none_of(nodes, [&](const Expr* node) { return is_among(node->operation->name, alike); }))
      continue;
    for (const std::string& name : split(alike, ' '))
      propose_row(fitter, nodes, {"wrong-operation", alike, any, calls.at(name)});
  }
}

}  // namespace lockstep::causes
