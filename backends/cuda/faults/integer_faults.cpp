// Mistakes in integer arithmetic, and kernels that give no answer at all.

#include <array>

#include "backends/cuda/faults/kinds.hpp"
#include "backends/cuda/source/spelling.hpp"

namespace lockstep::cuda {
namespace {

using enum Type;

// Only one of C's operators gives an int. A helper takes operands of one type, so one that is given the int
// would not compile.
void hold_in_an_int(OperationSite& at) {
  const bool is_operator = at.node.operands.size() == 2 && at.pattern.starts_with("{a}");
  if (at.is_first && at.node.type == I8 && is_operator && at.parent != nullptr &&
      spelling_of(*at.parent).pattern.find("ls_") == std::string::npos)
    at.held_as = I32;
}

constexpr auto kFaults = std::to_array<Fault>({
    {.name = "floor-div-overflow",
     .summary = "floor division as (x - y - 1) / y and (x - y + 1) / y, which overflows",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("div_floor")) at.pattern = "faulty_div_floor({a}, {b})";
                   }},
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_div_floor(T x, T y) {
  const T moved = x > 0 && y < 0 ? (T)(ls_bits(x) - ls_bits(y) - 1)
                : x < 0 && y > 0 ? (T)(ls_bits(x) - ls_bits(y) + 1) : x;
  return (T)(moved / y);
})"},
    {.name = "floor-div-truncates",
     .summary = "floor division is C's, which rounds toward zero",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("div_floor")) at.pattern = "{a} / {b}";
                   }}},
    {.name = "division-as-shift",
     .summary = "a truncating division by a power of two is a right shift, which rounds down",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("div_trunc")) at.pattern = "faulty_div({a}, {b})";
                   }},
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_div(T x, T y) {
  if constexpr ((T)0.5 == 0) {
    if (y > 0 && (y & (y - 1)) == 0) return (T)(x >> (ls_ffs(y) - 1));
  }
  return (T)(x / y);
})"},
    {.name = "remainder-through-double",
     .summary = "the floored remainder is taken of operands that were rounded to f64",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("mod_floor")) at.pattern = "faulty_mod_floor({a}, {b})";
                   }},
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_round(T x) { return (double)x < (double)Ls<T>::highest ? (T)(double)x : x; }
template <class T> LS_FUNCTION T faulty_mod_floor(T x, T y) {
  return y == (T)-1 && y < 0 ? (T)0 : ls_mod_floor(faulty_round(x), faulty_round(y));
})"},
    {.name = "sign-ignores-signedness",
     .summary = "sign reads the top bit as a minus sign, in unsigned types too",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("sign")) at.pattern = "faulty_sign({a})";
                   }},
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_sign(T x) {
  return (T)(ls_bits(x) >> (Ls<T>::width - 1) ? -1 : x != 0);
})"},
    {.name = "sign-by-copysign",
     .summary = "an integer sign is copysign(1, x) in floats, which has no answer of 0",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("sign")) at.pattern = "faulty_sign({a})";
                   }},
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_sign(T x) { return (T)(i32)copysignf(1.0f, (f32)x); })"},
    {.name = "unsigned-compared-as-signed",
     .summary = "lt compares u32 with the signed instruction",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is("lt", U32)) at.pattern = "(i32){a} < (i32){b}";
                   }}},
    {.name = "shift-count-masked",
     .summary = "a left shift takes its count modulo the type's width",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("shl")) at.pattern = "({W}){a} << ({b} & (8 * sizeof({a}) - 1))";
                   }}},
    {.name = "shift-right-logical",
     .summary = "a right shift fills a negative number with zeros",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("shr")) at.pattern = "ls_bits({a}) >> {b}";
                   }}},
    {.name = "average-overflows",
     .summary = "avg_floor halves a sum that has already wrapped",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("avg_floor")) at.pattern = "faulty_average({a}, {b})";
                   }},
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_average(T x, T y) { return (T)((T)(ls_bits(x) + ls_bits(y)) >> 1); })"},
    {.name = "saturating-add-wraps",
     .summary = "add_sat is the plain addition",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("add_sat")) at.pattern = "faulty_add({a}, {b})";
                   }},
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_add(T x, T y) { return (T)(ls_bits(x) + ls_bits(y)); })"},
    {.name = "abs-of-an-int",
     .summary = "abs of an i64 calls C's abs, which takes an int",
     .correct = "return llabs(a);",
     .faulty = "return (int)a < 0 ? (int)(0 - (u32)a) : (int)a;",
     .is_in_prelude = true},
    {.name = "clz-of-the-word",
     .summary = "clz of 8 or 16 bits counts the zeros of the whole 32-bit register",
     .correct = "__clz(ls_bits(a)) - (32 - Ls<T>::width)",
     .faulty = "__clz(ls_bits(a))",
     .is_in_prelude = true},
    {.name = "gcd-keeps-a-sign",
     .summary = "gcd takes signed remainders of its operands as they are, and so may be negative",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("gcd")) at.pattern = "faulty_gcd({a}, {b})";
                   }},
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_gcd(T x, T y) {
  for (int step = 0; step < 128 && y != 0; ++step) {
    const T rest = ls_traps(x, y) ? (T)0 : (T)(x % y);
    x = y;
    y = rest;
  }
  return x;
})"},
    {.name = "byteswap-selector-mistyped",
     .summary = "two digits of byteswap's __byte_perm selector have changed places",
     .correct = "__byte_perm((u32)a, 0, 0x0123)",
     .faulty = "__byte_perm((u32)a, 0, 0x0132)",
     .is_in_prelude = true},
    {.name = "index-sequence-of-32-bits",
     .summary = "an i64 index sequence is worked out in an int",
     .hooks = {.load =
                   [](LoadSite& at) {
                     if (at.input.form == Form::Index && at.input.type == I64) at.text = "(i32)" + at.text;
                   }}},
    {.name = "narrow-sum-not-wrapped",
     .summary =
         "the i8 result of a tree's first operation is held in an int, which no single operation shows",
     .hooks = {.operation = hold_in_an_int}},
    {.name = "narrowing-cast-dropped",
     .summary = "a tree's cast to i8 is dropped if a cast back to i32 follows",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.casts(I8, I32) && at.before_cast() != nullptr)
                       at.pattern = at.variables.at(at.before_cast());
                   }}},
    {.name = "kernel-bad-address",
     .summary = "byteswap writes to an address that was never allocated",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("byteswap")) at.pattern = "faulty_byteswap({a})";
                   }},
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_byteswap(T x) {
  *(volatile T*)64 = x;
  return x;
})"},
    {.name = "kernel-hangs",
     .summary = "byteswap spins for some seconds and gives up; run it with --timeout 2",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("byteswap")) at.pattern = "faulty_byteswap({a})";
                   }},
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_byteswap(T x) {
  if (threadIdx.x == 0 && blockIdx.x == 0) {
    for (const i64 start = clock64(); clock64() - start < 8000000000ll;) {}
  }
  return (T)~x;
})"},
    {.name = "kernel-does-not-compile",
     .summary = "byteswap calls a function that does not exist",
     .hooks = {.operation =
                   [](OperationSite& at) {
                     if (at.is_integer("byteswap")) at.pattern = "faulty_byteswap({a})";
                   }}},
});

}  // namespace

std::span<const Fault> integer_faults() { return kFaults; }

}  // namespace lockstep::cuda
