// Mistakes in float arithmetic and in conversions.

#include <array>

#include "backends/cuda/faults/kinds.hpp"

namespace lockstep::cuda {
namespace {

using enum Type;

constexpr auto kFaults = std::to_array<Fault>({
    {.name = "one-wrong-bit",
     .summary = "floor has its last bit flipped for one f32 of the 2^32, which only a sweep finds",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("floor", F32)) at.pattern = "faulty_floor({a})";
                   }},
     .helpers = R"(
LS_FUNCTION f32 faulty_floor(f32 x) {
  return x == ls_from_bits<f32>(0x4a3b2c1d) ? ls_from_bits<f32>(0x4a3b2c1c ^ 1) : floorf(x);
})"},
    {.name = "ceil-flushes-subnormals",
     .summary = "ceil takes a subnormal f32 for zero",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("ceil", F32)) at.pattern = "faulty_ceil({a})";
                   }},
     .helpers = R"(
LS_FUNCTION f32 faulty_ceil(f32 x) { return ceilf(fabsf(x) < 0x1p-126f ? x * 0 : x); })"},
    {.name = "exp-overflows-early",
     .summary = "exp of an f32 gives infinity for the largest operand whose result is finite",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("exp", F32)) at.pattern = "faulty_exp({a})";
                   }},
     .helpers = R"(
LS_FUNCTION f32 faulty_exp(f32 x) { return x >= 0x1.62e42ep6f ? ls_from_bits<f32>(0x7f800000) : expf(x); })"},
    {.name = "division-by-reciprocal",
     .summary = "an f32 division multiplies by the rounded reciprocal",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("div", F32)) at.pattern = "{a} * (1 / {b})";
                   }}},
    {.name = "division-approximate",
     .summary = "an f32 division is __fdividef, as under fast math",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("div", F32)) at.pattern = "__fdividef({a}, {b})";
                   }}},
    {.name = "floor-of-rounded-quotient",
     .summary = "an f32 floor division is floor(a / b), so that 1 // 0.1 is 10",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("div_floor", F32)) at.pattern = "floorf({a} / {b})";
                   }}},
    {.name = "modulo-by-formula",
     .summary = "an f64 floored remainder is a - floor(a / b) * b",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("mod_floor", F64)) at.pattern = "{a} - __dmul_rn(floor({a} / {b}), {b})";
                   }}},
    {.name = "negation-from-zero",
     .summary = "an f32 is negated as 0 - a, which leaves +0 as it was",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("neg", F32)) at.pattern = "__fsub_rn(0.0f, {a})";
                   }}},
    {.name = "fma-unfused",
     .summary = "an f32 fma rounds its product before it adds",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("fma", F32)) at.pattern = "faulty_fma({a}, {b}, {c})";
                   }},
     .helpers = R"(
LS_FUNCTION f32 faulty_fma(f32 x, f32 y, f32 z) { return __fadd_rn(__fmul_rn(x, y), z); })"},
    {.name = "rint-rounds-away",
     .summary = "rint of an f32 is C's round, which takes halves away from zero",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("rint", F32)) at.pattern = "roundf({a})";
                   }}},
    {.name = "max-drops-nan",
     .summary = "max of f32 is fmaxf, which returns the other operand for a NaN",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("max", F32)) at.pattern = "fmaxf({a}, {b})";
                   }}},
    {.name = "sqrt-in-single",
     .summary = "sqrt of an f64 calls sqrtf",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("sqrt", F64)) at.pattern = "(f64)sqrtf((f32){a})";
                   }}},
    {.name = "log1p-adds-first",
     .summary = "log1p of an f32 is log(1 + a), which loses a small a",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("log1p", F32)) at.pattern = "logf(1 + {a})";
                   }}},
    {.name = "cast-rounds",
     .summary = "a cast from f32 to i32 rounds to nearest",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.casts(F32, I32)) at.pattern = "rintf({a})";
                   }}},
    {.name = "unsigned-cast-as-signed",
     .summary = "a cast from u32 to f32 uses the signed instruction",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.casts(U32, F32)) at.pattern = "(i32){a}";
                   }}},
    {.name = "half-rounded-twice",
     .summary = "a cast from f64 to f16 goes through f32",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.casts(F64, F16)) at.pattern = "(f32){a}";
                   }}},
    {.name = "fp8-saturates",
     .summary = "a cast to an 8-bit float stops at the largest finite value, as CUDA's constructors do",
     .correct = "__NV_NOSAT",
     .faulty = "__NV_SATFINITE",
     .is_in_prelude = true},
    {.name = "cast-pair-removed",
     .summary = "a cast from f32 to bf16 and back is dropped",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     const Expr* before = at.before_cast();
                     if (at.casts(BF16, F32) && before != nullptr && before->type == F32)
                       at.pattern = at.variables.at(before);
                   }}},
});

}  // namespace

std::span<const Fault> float_faults() { return kFaults; }

}  // namespace lockstep::cuda
