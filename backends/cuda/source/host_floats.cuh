// CUDA's math functions on the CPU. Each inexact one is worked out in long double and rounded, which keeps it
// well within CUDA's bounds, and shares nothing with MPFR or SLEEF. They are macros, since <cmath> may be
// there or not.

// @snippet memcpy
#define memcpy __builtin_memcpy
// @snippet isnan
#define isnan __builtin_isnan
// @snippet isinf
#define isinf __builtin_isinf
// @snippet isfinite
#define isfinite __builtin_isfinite
// @snippet signbit
#define signbit __builtin_signbit

// @snippet LS_LONG
// In the type of the first operand.
#define LS_LONG(name, a, ...) ((decltype(+(a)))__builtin_##name##l(a, ##__VA_ARGS__))

// @snippet ls_ignoring_nan
static inline long double ls_ignoring_nan(long double a, long double b, bool greater) {
  return a != a || (b == b && (b > a) == greater) ? b : a;
}

// @snippet LS_DIRECTED
// The hardware rounds as its control word says. `volatile` keeps the arithmetic between the two changes.
template <class T, class Work>
static __attribute__((noinline)) T ls_rounded(unsigned mode, T a, T b, Work work) {
  const unsigned usual = __builtin_ia32_stmxcsr();
  volatile T first = a, second = b;
  __builtin_ia32_ldmxcsr(usual | mode << 13);
  volatile T result = work(first, second);
  __builtin_ia32_ldmxcsr(usual);
  return result;
}

#define LS_MODE(T, name, mode, value)                                            \
  static inline T name(T first, T second = 0) {                                  \
    return ls_rounded(mode, first, second, [](T a, T b) -> T { return value; }); \
  }
#define LS_MODES(T, name, value)  \
  LS_MODE(T, name##_rn, 0, value) \
  LS_MODE(T, name##_rd, 1, value) LS_MODE(T, name##_ru, 2, value) LS_MODE(T, name##_rz, 3, value)
#define LS_DIRECTED(name, value) LS_MODES(float, __f##name, value) LS_MODES(double, __d##name, value)
// @snippet __fadd_r* __dadd_r* needs LS_DIRECTED
LS_DIRECTED(add, a + b)
// @snippet __fsub_r* __dsub_r* needs LS_DIRECTED
LS_DIRECTED(sub, a - b)
// @snippet __fmul_r* __dmul_r* needs LS_DIRECTED
LS_DIRECTED(mul, (a * b))
// @snippet __fdiv_r* __ddiv_r* needs LS_DIRECTED
LS_DIRECTED(div, a / b)
// @snippet __frcp_r* __drcp_r* needs LS_DIRECTED
LS_DIRECTED(rcp, 1 / a)
// @snippet __fsqrt_r* __dsqrt_r* needs LS_DIRECTED
LS_DIRECTED(sqrt, __builtin_sqrt(a))
