// Mistakes in float arithmetic and in conversions.

#include <array>

#include "backends/cuda/faults/kinds.hpp"

namespace lockstep::cuda {
namespace {

constexpr auto kFaults = std::to_array<Fault>({
    {.name = "one-wrong-bit",
     .summary = "floor has its last bit flipped for one f32 of the 2^32, which only a sweep finds",
     .correct = "floorf(",
     .faulty = "faulty_floor(",
     .helpers = R"(
LS_FUNCTION f32 faulty_floor(f32 x) {
  return x == ls_from_bits<f32>(0x4a3b2c1d) ? ls_from_bits<f32>(0x4a3b2c1c ^ 1) : floorf(x);
})"},
    {.name = "ceil-flushes-subnormals",
     .summary = "ceil takes a subnormal f32 for zero",
     .correct = "ceilf(",
     .faulty = "faulty_ceil(",
     .helpers = R"(
LS_FUNCTION f32 faulty_ceil(f32 x) { return ceilf(fabsf(x) < 0x1p-126f ? x * 0 : x); })"},
    {.name = "exp-overflows-early",
     .summary = "exp of an f32 gives infinity for the largest operand whose result is finite",
     .correct = "(expf(",
     .faulty = "(faulty_exp(",
     .helpers = R"(
LS_FUNCTION f32 faulty_exp(f32 x) { return x >= 0x1.62e42ep6f ? ls_from_bits<f32>(0x7f800000) : expf(x); })"},
    {.name = "division-by-reciprocal",
     .summary = "an f32 division multiplies by the rounded reciprocal",
     .correct = "(f32)(v0 / v1)",
     .faulty = "(f32)(v0 * (1 / v1))"},
    {.name = "division-approximate",
     .summary = "an f32 division is __fdividef, as under fast math",
     .correct = "(f32)(v0 / v1)",
     .faulty = "(f32)(__fdividef(v0, v1))"},
    {.name = "floor-of-rounded-quotient",
     .summary = "an f32 floor division is floor(a / b), so that 1 // 0.1 is 10",
     .correct = "(f32)(ls_floor_quotient(v0, v1, 0x1p24f))",
     .faulty = "(f32)(floorf(v0 / v1))"},
    {.name = "modulo-by-formula",
     .summary = "an f64 floored remainder is a - floor(a / b) * b",
     .correct = "(f64)(ls_floor_remainder(v0, v1))",
     .faulty = "(f64)(v0 - __dmul_rn(floor(v0 / v1), v1))"},
    {.name = "negation-from-zero",
     .summary = "an f32 is negated as 0 - a, which leaves +0 as it was",
     .correct = "(f32)(-v0)",
     .faulty = "(f32)(__fsub_rn(0.0f, v0))"},
    {.name = "fma-unfused",
     .summary = "an f32 fma rounds its product before it adds",
     .correct = "(fmaf(",
     .faulty = "(faulty_fma(",
     .helpers = R"(
LS_FUNCTION f32 faulty_fma(f32 x, f32 y, f32 z) { return __fadd_rn(__fmul_rn(x, y), z); })"},
    {.name = "rint-rounds-away",
     .summary = "rint of an f32 is C's round, which takes halves away from zero",
     .correct = "(rintf(",
     .faulty = "(roundf("},
    {.name = "max-drops-nan",
     .summary = "max of f32 is fmaxf, which returns the other operand for a NaN",
     .correct = "isnan(v0) ? v0 : isnan(v1) ? v1 : fmaxf(",
     .faulty = "fmaxf("},
    {.name = "sqrt-in-single",
     .summary = "sqrt of an f64 calls sqrtf",
     .correct = "(sqrt(",
     .faulty = "((f64)sqrtf((f32)"},
    {.name = "log1p-adds-first",
     .summary = "log1p of an f32 is log(1 + a), which loses a small a",
     .correct = "(log1pf(",
     .faulty = "(logf(1 + "},
    {.name = "cast-rounds",
     .summary = "a cast from f32 to i32 rounds to nearest",
     .correct = "= (i32)(v0);",
     .faulty = "= (i32)(faulty_whole(v0));",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_whole(T x) { return x; }
LS_FUNCTION f32 faulty_whole(f32 x) { return rintf(x); })"},
    {.name = "unsigned-cast-as-signed",
     .summary = "a cast from u32 to f32 uses the signed instruction",
     .correct = "= (f32)(v0);",
     .faulty = "= (f32)(faulty_signed(v0));",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_signed(T x) { return x; }
LS_FUNCTION i32 faulty_signed(u32 x) { return (i32)x; })"},
    {.name = "half-rounded-twice",
     .summary = "a cast from f64 to f16 goes through f32",
     .correct = "= (f16)(v0);",
     .faulty = "= (f16)(faulty_single(v0));",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_single(T x) { return x; }
LS_FUNCTION f32 faulty_single(f64 x) { return (f32)x; })"},
    {.name = "fp8-saturates",
     .summary = "a cast to an 8-bit float stops at the largest finite value, as CUDA's constructors do",
     .correct = "__NV_NOSAT",
     .faulty = "__NV_SATFINITE",
     .is_in_prelude = true},
    {.name = "cast-pair-removed",
     .summary = "a cast from f32 to bf16 and back is dropped",
     .correct = "(bf16)(v0);\n  const f32 v2 = (f32)((f32)(v1));",
     .faulty = "(bf16)(v0);\n  const f32 v2 = (f32)(v0);"},
});

}  // namespace

std::span<const Fault> float_faults() { return kFaults; }

}  // namespace lockstep::cuda
