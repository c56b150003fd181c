// The start of every module: the helpers that spellings and routes use. It needs no header.
// standalone/snippets.hpp explains the lines that start with @.

// @always
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef float f32;

#define LS_FUNCTION static __device__ inline

// @snippet LsWord
// The unsigned type in which T's arithmetic can be done without promotion to int, and so without overflow.
template <int Size>
struct LsWord {
  typedef u32 Type;
};
template <>
struct LsWord<8> {
  typedef u64 Type;
};

// @snippet Ls needs LsWord
template <class T>
struct Ls {
  typedef typename LsWord<sizeof(T)>::Type Word;
  static constexpr int width = 8 * sizeof(T);
  static constexpr bool is_signed = (T)-1 < (T)0;
  static constexpr Word mask = (Word)(~0ull >> (64 - width));
  static constexpr T highest = (T)(is_signed ? mask >> 1 : mask);
  static constexpr T lowest = (T)~highest;
};

// @snippet ls_bits needs Ls
template <class T>
LS_FUNCTION typename Ls<T>::Word ls_bits(T a) {
  return (typename Ls<T>::Word)a & Ls<T>::mask;
}

// @snippet ls_mul
template <class T>
LS_FUNCTION T ls_mul(T a, T b) {
  return (T)(a * b);
}

// Promoted to int, two of these would overflow it.
LS_FUNCTION u16 ls_mul(u16 a, u16 b) { return (u16)((u32)a * b); }

// @snippet ls_abs needs Ls abs llabs
template <class T>
LS_FUNCTION T ls_abs(T a) {
  if constexpr (!Ls<T>::is_signed) {
    return a;
  } else if constexpr (sizeof(T) == 8) {
    return llabs(a);
  } else {
    return (T)abs((int)a);
  }
}

// @snippet ls_sign
template <class T>
LS_FUNCTION T ls_sign(T a) {
  return (T)((a > 0) - (a < 0));
}

// @snippet ls_add_sat needs ls_bits
template <class T>
LS_FUNCTION T ls_add_sat(T a, T b) {
  const T sum = (T)(ls_bits(a) + ls_bits(b));
  if constexpr (!Ls<T>::is_signed) return sum < a ? (T)Ls<T>::highest : sum;
  return ((a ^ sum) & (b ^ sum)) >= 0 ? sum : a < 0 ? (T)Ls<T>::lowest : (T)Ls<T>::highest;
}

// @snippet ls_sub_sat needs ls_bits
template <class T>
LS_FUNCTION T ls_sub_sat(T a, T b) {
  const T difference = (T)(ls_bits(a) - ls_bits(b));
  if constexpr (!Ls<T>::is_signed) return a < b ? (T)0 : difference;
  return ((a ^ b) & (a ^ difference)) >= 0 ? difference : a < 0 ? (T)Ls<T>::lowest : (T)Ls<T>::highest;
}

// @snippet ls_mul_hi needs Ls __mul64hi __umul64hi __mulhi __umulhi
template <class T>
LS_FUNCTION T ls_mul_hi(T a, T b) {
  if constexpr (sizeof(T) == 8) return Ls<T>::is_signed ? (T)__mul64hi(a, b) : (T)__umul64hi(a, b);
  if constexpr (sizeof(T) == 4) return Ls<T>::is_signed ? (T)__mulhi(a, b) : (T)__umulhi(a, b);
  if constexpr (sizeof(T) < 4) return (T)(((u32)a * (u32)b) >> Ls<T>::width);
}

// @snippet ls_mul_sat needs ls_bits ls_mul_hi
template <class T>
LS_FUNCTION T ls_mul_sat(T a, T b) {
  const T low = (T)(ls_bits(a) * ls_bits(b));
  if (ls_mul_hi(a, b) == (T)(low < 0 ? -1 : 0)) return low;
  return (a < 0) != (b < 0) ? (T)Ls<T>::lowest : (T)Ls<T>::highest;
}

// @snippet ls_abs_diff needs ls_bits __sad __usad
template <class T>
LS_FUNCTION T ls_abs_diff(T a, T b) {
  if constexpr (sizeof(T) == 4) return Ls<T>::is_signed ? (T)__sad(a, b, 0) : (T)__usad(a, b, 0);
  return (T)(a > b ? ls_bits(a) - ls_bits(b) : ls_bits(b) - ls_bits(a));
}

// @snippet ls_avg_floor needs Ls __hadd __uhadd
template <class T>
LS_FUNCTION T ls_avg_floor(T a, T b) {
  if constexpr (sizeof(T) == 4) return Ls<T>::is_signed ? (T)__hadd((int)a, (int)b) : (T)__uhadd(a, b);
  return (T)((a & b) + ((a ^ b) >> 1));
}

// @snippet ls_avg_ceil needs Ls __rhadd __urhadd
template <class T>
LS_FUNCTION T ls_avg_ceil(T a, T b) {
  if constexpr (sizeof(T) == 4) return Ls<T>::is_signed ? (T)__rhadd(a, b) : (T)__urhadd(a, b);
  return (T)((a | b) - ((a ^ b) >> 1));
}

// @snippet ls_traps needs Ls
// Generated operands cannot be vetted before the launch, and these would stop a CPU.
template <class T>
LS_FUNCTION bool ls_traps(T a, T b) {
  return b == 0 || (sizeof(T) >= 4 && Ls<T>::is_signed && a == Ls<T>::lowest && b == (T)-1);
}

// @snippet ls_div_floor
template <class T>
LS_FUNCTION T ls_div_floor(T a, T b) {
  const T remainder = (T)(a % b);
  return (T)(a / b - (remainder != 0 && (remainder < 0) != (b < 0)));
}

// @snippet ls_div_ceil
template <class T>
LS_FUNCTION T ls_div_ceil(T a, T b) {
  const T remainder = (T)(a % b);
  return (T)(a / b + (remainder != 0 && (remainder < 0) == (b < 0)));
}

// @snippet ls_mod_floor
template <class T>
LS_FUNCTION T ls_mod_floor(T a, T b) {
  const T remainder = (T)(a % b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? (T)(remainder + b) : remainder;
}

// @snippet ls_pow needs ls_bits
template <class T>
LS_FUNCTION T ls_pow(T a, T b) {
  if (b < 0) return a == 1 || a == (T)-1 ? (T)(b & 1 ? a : 1) : (T)0;
  typename Ls<T>::Word result = 1, square = ls_bits(a);
  for (typename Ls<T>::Word rest = ls_bits(b); rest != 0; rest >>= 1) {
    if (rest & 1) result *= square;
    square *= square;
  }
  return (T)result;
}

// @snippet ls_gcd needs Ls
template <class T>
LS_FUNCTION T ls_gcd(T a, T b) {
  typedef typename Ls<T>::Word Word;
  Word x = a < 0 ? 0 - (Word)a : (Word)a, y = b < 0 ? 0 - (Word)b : (Word)b;
  while (y != 0) {
    const Word rest = x % y;
    x = y;
    y = rest;
  }
  return (T)x;
}

// @snippet ls_rotl needs ls_bits __funnelshift_l
template <class T>
LS_FUNCTION T ls_rotl(T a, T b) {
  if constexpr (sizeof(T) == 4) return (T)__funnelshift_l(a, a, b);
  const u32 last = Ls<T>::width - 1;
  return (T)(ls_bits(a) << ((u32)b & last) | ls_bits(a) >> ((0 - (u32)b) & last));
}

// @snippet ls_rotr needs ls_bits __funnelshift_r
template <class T>
LS_FUNCTION T ls_rotr(T a, T b) {
  if constexpr (sizeof(T) == 4) return (T)__funnelshift_r(a, a, b);
  const u32 last = Ls<T>::width - 1;
  return (T)(ls_bits(a) >> ((u32)b & last) | ls_bits(a) << ((0 - (u32)b) & last));
}

// @snippet ls_popcount needs ls_bits __popc __popcll
template <class T>
LS_FUNCTION int ls_popcount(T a) {
  return sizeof(T) == 8 ? __popcll(a) : __popc(ls_bits(a));
}

// @snippet ls_clz needs ls_bits __clz __clzll
template <class T>
LS_FUNCTION int ls_clz(T a) {
  return sizeof(T) == 8 ? __clzll(a) : __clz(ls_bits(a)) - (32 - Ls<T>::width);
}

// @snippet ls_ffs needs __ffs __ffsll
template <class T>
LS_FUNCTION int ls_ffs(T a) {
  return sizeof(T) == 8 ? __ffsll(a) : __ffs(a);
}

// @snippet ls_bitreverse needs Ls __brev __brevll
template <class T>
LS_FUNCTION T ls_bitreverse(T a) {
  if constexpr (sizeof(T) == 8) return (T)__brevll(a);
  if constexpr (sizeof(T) < 8) return (T)(__brev(a) >> (32 - Ls<T>::width));
}

// @snippet ls_byteswap needs Ls __byte_perm
template <class T>
LS_FUNCTION T ls_byteswap(T a) {
  const u32 low = __byte_perm((u32)a, 0, 0x0123);
  if constexpr (sizeof(T) == 8) return (T)((u64)low << 32 | __byte_perm((u32)(a >> 32), 0, 0x0123));
  if constexpr (sizeof(T) < 8) return (T)(low >> (32 - Ls<T>::width));
}

// @snippet ls_cast_sat needs Ls
template <class To, class T>
LS_FUNCTION To ls_cast_sat(T a) {
  if (a < 0) return (i64)a < (i64)Ls<To>::lowest ? (To)Ls<To>::lowest : (To)a;
  return (u64)a > (u64)Ls<To>::highest ? (To)Ls<To>::highest : (To)a;
}

// @snippet LsPack
// Values that move in one instruction, or in as few as the widest allows.
template <class T, int N>
struct alignas((sizeof(T) * N & -(sizeof(T) * N)) < 16 ? (sizeof(T) * N & -(sizeof(T) * N)) : 16) LsPack {
  T at[N];
};

// @snippet ls_load_pack needs LsPack
// As in real libraries, a row's tail and a misaligned row go value by value.
template <int N, class T>
LS_FUNCTION LsPack<T, N> ls_load_pack(const T* from, int count) {
  if (count == N && (u64)from % alignof(LsPack<T, N>) == 0) return *(const LsPack<T, N>*)from;
  LsPack<T, N> pack = {};
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (i < count) pack.at[i] = from[i];
  }
  return pack;
}

// @snippet ls_store_pack needs LsPack
template <int N, class T>
LS_FUNCTION void ls_store_pack(T* to, const LsPack<T, N>& pack, int count) {
  if (count == N && (u64)to % alignof(LsPack<T, N>) == 0) {
    *(LsPack<T, N>*)to = pack;
    return;
  }
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (i < count) to[i] = pack.at[i];
  }
}

// @snippet ls_fill_tile
// Threads fill the tile from its far end, so that each goes on to read what another warp wrote.
template <int N, class T>
LS_FUNCTION void ls_fill_tile(T (&tile)[N], const T* from, u64 count) {
  for (int i = N - 1 - (int)threadIdx.x; i >= 0; i -= (int)blockDim.x) {
    if ((u64)i < count) tile[i] = from[i];
  }
}
