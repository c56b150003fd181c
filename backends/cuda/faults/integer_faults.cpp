// Mistakes in integer arithmetic, and kernels that give no answer at all.

#include <array>

#include <fmt/core.h>

#include "backends/cuda/faults/kinds.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

// The writer numbers a tree's values in the order of their use.
std::string without_narrowing(std::string kernel) {
  constexpr int kMostValues = 32;
  for (int n = 0; n < kMostValues; ++n) {
    const auto pair = [&](int widened) {
      return fmt::format("(i8)(v{});\n  const i32 v{} = (i32)(v{});", n, n + 2, widened);
    };
    kernel = replace_all(std::move(kernel), pair(n + 1), pair(n));
  }
  return kernel;
}

// A helper takes operands of one type, so one that is given the int would not compile.
std::string without_wrapping(std::string kernel) {
  for (const std::string& line : split(kernel, '\n')) {
    const std::size_t call = line.find("ls_");
    if (call != std::string::npos && line.find("v2", call) != std::string::npos) return kernel;
  }
  return replace_all(std::move(kernel), "i8 v2 = (i8)(v", "i32 v2 = (v");
}

constexpr auto kFaults = std::to_array<Fault>({
    {.name = "floor-div-overflow",
     .summary = "floor division as (x - y - 1) / y and (x - y + 1) / y, which overflows",
     .correct = "ls_div_floor(",
     .faulty = "faulty_div_floor(",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_div_floor(T x, T y) {
  const T moved = x > 0 && y < 0 ? (T)(ls_bits(x) - ls_bits(y) - 1)
                : x < 0 && y > 0 ? (T)(ls_bits(x) - ls_bits(y) + 1) : x;
  return (T)(moved / y);
})"},
    {.name = "floor-div-truncates",
     .summary = "floor division is C's, which rounds toward zero",
     .correct = "ls_div_floor(",
     .faulty = "faulty_div_floor(",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_div_floor(T x, T y) { return (T)(x / y); })"},
    {.name = "division-as-shift",
     .summary = "a truncating division by a power of two is a right shift, which rounds down",
     .correct = "(v0 / v1)",
     .faulty = "(faulty_div(v0, v1))",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_div(T x, T y) {
  if constexpr ((T)0.5 == 0) {
    if (y > 0 && (y & (y - 1)) == 0) return (T)(x >> (ls_ffs(y) - 1));
  }
  return (T)(x / y);
})"},
    {.name = "remainder-through-double",
     .summary = "the floored remainder is taken of operands that were rounded to f64",
     .correct = "ls_mod_floor(",
     .faulty = "faulty_mod_floor(",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_round(T x) { return (double)x < (double)Ls<T>::highest ? (T)(double)x : x; }
template <class T> LS_FUNCTION T faulty_mod_floor(T x, T y) {
  return y == (T)-1 && y < 0 ? (T)0 : ls_mod_floor(faulty_round(x), faulty_round(y));
})"},
    {.name = "sign-ignores-signedness",
     .summary = "sign reads the top bit as a minus sign, in unsigned types too",
     .correct = "ls_sign(",
     .faulty = "faulty_sign(",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_sign(T x) {
  return (T)(ls_bits(x) >> (Ls<T>::width - 1) ? -1 : x != 0);
})"},
    {.name = "sign-by-copysign",
     .summary = "an integer sign is copysign(1, x) in floats, which has no answer of 0",
     .correct = "ls_sign(",
     .faulty = "faulty_sign(",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_sign(T x) { return (T)(i32)copysignf(1.0f, (f32)x); })"},
    {.name = "unsigned-compared-as-signed",
     .summary = "lt compares u32 with the signed instruction",
     .correct = "(v0 < v1)",
     .faulty = "(faulty_signed(v0) < faulty_signed(v1))",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_signed(T x) { return x; }
LS_FUNCTION i32 faulty_signed(u32 x) { return (i32)x; })"},
    {.name = "shift-count-masked",
     .summary = "a left shift takes its count modulo the type's width",
     .correct = ")v0 << v1)",
     .faulty = ")v0 << (v1 & (8 * sizeof(v0) - 1)))"},
    {.name = "shift-right-logical",
     .summary = "a right shift fills a negative number with zeros",
     .correct = "(v0 >> v1)",
     .faulty = "(ls_bits(v0) >> v1)"},
    {.name = "average-overflows",
     .summary = "avg_floor halves a sum that has already wrapped",
     .correct = "ls_avg_floor(",
     .faulty = "faulty_average(",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_average(T x, T y) { return (T)((T)(ls_bits(x) + ls_bits(y)) >> 1); })"},
    {.name = "saturating-add-wraps",
     .summary = "add_sat is the plain addition",
     .correct = "ls_add_sat(",
     .faulty = "faulty_add(",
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
     .correct = "ls_gcd(",
     .faulty = "faulty_gcd(",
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
     .correct = "= (i64)((u64)(i64)(",
     .faulty = "= (i32)((u64)(i64)("},
    {.name = "narrow-sum-not-wrapped",
     .summary =
         "the i8 result of a tree's first operation is held in an int, which no single operation shows",
     .rewrite = without_wrapping},
    {.name = "narrowing-cast-dropped",
     .summary = "a tree's cast to i8 is dropped if a cast back to i32 follows",
     .rewrite = without_narrowing},
    {.name = "kernel-bad-address",
     .summary = "byteswap writes to an address that was never allocated",
     .correct = "ls_byteswap(",
     .faulty = "faulty_byteswap(",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_byteswap(T x) {
  *(volatile T*)64 = x;
  return x;
})"},
    {.name = "kernel-hangs",
     .summary = "byteswap spins for some seconds and gives up; run it with --timeout 2",
     .correct = "ls_byteswap(",
     .faulty = "faulty_byteswap(",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_byteswap(T x) {
  if (threadIdx.x == 0 && blockIdx.x == 0) {
    for (const i64 start = clock64(); clock64() - start < 8000000000ll;) {}
  }
  return (T)~x;
})"},
    {.name = "kernel-does-not-compile",
     .summary = "byteswap calls a function that does not exist",
     .correct = "ls_byteswap(",
     .faulty = "faulty_byteswap("},
});

}  // namespace

std::span<const Fault> integer_faults() { return kFaults; }

}  // namespace lockstep::cuda
