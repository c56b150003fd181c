// Helpers for f32 and f64.

// @snippet f64
typedef double f64;

// @snippet ls_from_bits needs memcpy
template <class T>
LS_FUNCTION T ls_from_bits(u64 bits) {
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// @snippet ls_extreme needs signbit
// For integers too. As in IEEE 754's minimum and maximum, a NaN wins and -0 is below +0.
template <class T>
LS_FUNCTION T ls_extreme(T a, T b, bool greater) {
  if (a != a || b != b) return a != a ? a : b;
  if (a == b) return (bool)signbit((f32)a) == greater ? b : a;
  return (a < b) == greater ? b : a;
}

// CUDA has no whole quotient. Rounding the division in the same direction cannot carry it past an integer, up
// to `last`, beyond which the type skips some.

// @snippet ls_trunc_quotient needs f64 __fdiv_rn fabs trunc
#define LS_TRUNC_QUOTIENT(T, f, p)                                      \
  LS_FUNCTION T ls_trunc_quotient(T a, T b, T last) {                   \
    const T near = __##p##div_rn(a, b);                                 \
    return fabs##f(near) < last ? trunc##f(__##p##div_rz(a, b)) : near; \
  }
LS_TRUNC_QUOTIENT(f32, f, f)
LS_TRUNC_QUOTIENT(f64, , d)

// @snippet ls_floor_quotient needs f64 __fdiv_rn fabs floor isinf
#define LS_FLOOR_QUOTIENT(T, f, p)                                      \
  LS_FUNCTION T ls_floor_quotient(T a, T b, T last) {                   \
    const T near = __##p##div_rn(a, b);                                 \
    if (isinf(a) && b != 0) return a - a;                               \
    if (near == 0 && a != 0 && (a < 0) != (b < 0)) return -1;           \
    return fabs##f(near) < last ? floor##f(__##p##div_rd(a, b)) : near; \
  }
LS_FLOOR_QUOTIENT(f32, f, f)
LS_FLOOR_QUOTIENT(f64, , d)

// @snippet ls_floor_remainder needs f64 fmod copysign
#define LS_FLOOR_REMAINDER(T, f)                    \
  LS_FUNCTION T ls_floor_remainder(T a, T b) {      \
    const T left = fmod##f(a, b);                   \
    if (left == 0) return copysign##f((T)0, b);     \
    return (left < 0) != (b < 0) ? left + b : left; \
  }
LS_FLOOR_REMAINDER(f32, f)
LS_FLOOR_REMAINDER(f64, )

// @snippet ls_frexp_fraction needs f64 frexp
#define LS_FREXP_FRACTION(T, f)          \
  LS_FUNCTION T ls_frexp_fraction(T a) { \
    int exponent;                        \
    return frexp##f(a, &exponent);       \
  }
LS_FREXP_FRACTION(f32, f)
LS_FREXP_FRACTION(f64, )

// @snippet ls_modf_fraction needs f64 modf
#define LS_MODF_FRACTION(T, f)          \
  LS_FUNCTION T ls_modf_fraction(T a) { \
    T whole;                            \
    return modf##f(a, &whole);          \
  }
LS_MODF_FRACTION(f32, f)
LS_MODF_FRACTION(f64, )

// @snippet ls_sincos needs f64 sincos
#define LS_SINCOS(T, f)                     \
  LS_FUNCTION T ls_sincos(T a, int which) { \
    T both[2];                              \
    sincos##f(a, both, both + 1);           \
    return both[which];                     \
  }
LS_SINCOS(f32, f)
LS_SINCOS(f64, )

// C++ leaves a cast out of range undefined, but PTX clamps.
#ifdef __CUDA_ARCH__
// @snippet LS_CLAMP needs f64
#define LS_CLAMP(R, name, Held, constraint)                          \
  LS_FUNCTION R ls_clamp_##R(f32 a) {                                \
    Held held;                                                       \
    asm("cvt.rzi." name ".f32 %0, %1;" : constraint(held) : "f"(a)); \
    return (R)held;                                                  \
  }                                                                  \
  LS_FUNCTION R ls_clamp_##R(f64 a) {                                \
    Held held;                                                       \
    asm("cvt.rzi." name ".f64 %0, %1;" : constraint(held) : "d"(a)); \
    return (R)held;                                                  \
  }
// @snippet ls_clamp_i8 needs LS_CLAMP
LS_CLAMP(i8, "s8", u16, "=h")
// @snippet ls_clamp_u8 needs LS_CLAMP
LS_CLAMP(u8, "u8", u16, "=h")
// @snippet ls_clamp_i16 needs LS_CLAMP
LS_CLAMP(i16, "s16", u16, "=h")
// @snippet ls_clamp_u16 needs LS_CLAMP
LS_CLAMP(u16, "u16", u16, "=h")
// @snippet ls_clamp_i32 needs LS_CLAMP
LS_CLAMP(i32, "s32", u32, "=r")
// @snippet ls_clamp_u32 needs LS_CLAMP
LS_CLAMP(u32, "u32", u32, "=r")
// @snippet ls_clamp_i64 needs LS_CLAMP
LS_CLAMP(i64, "s64", u64, "=l")
// @snippet ls_clamp_u64 needs LS_CLAMP
LS_CLAMP(u64, "u64", u64, "=l")
#endif
