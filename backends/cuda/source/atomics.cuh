// Atomics. Each is CUDA's own where it has one for the type, and else a loop that compares and swaps the word
// around the value, as libraries write it. All return what they found.

#ifdef LS_HOST
// @snippet atomicCAS
// Threads take turns here.
template <class Word>
LS_FUNCTION Word atomicCAS(Word* at, Word expected, Word value) {
  const Word found = *at;
  if (found == expected) *at = value;
  return found;
}
#endif

// @snippet ls_raw needs memcpy
template <class T>
LS_FUNCTION u64 ls_raw(T value) {
  u64 bits = 0;
  memcpy(&bits, &value, sizeof value);
  return bits;
}

// @snippet ls_update needs LsWord ls_from_bits ls_raw atomicCAS
template <class T, class Update>
LS_FUNCTION T ls_update(T* at, Update update) {
  typedef typename LsWord<sizeof(T)>::Type Word;
  const int before = (u64)at % sizeof(Word), shift = 8 * before;
  Word* word = (Word*)((char*)at - before);
  const Word own = (Word)(~0ull >> (64 - 8 * sizeof(T))) << shift;
  for (Word seen = *(volatile Word*)word;;) {
    const T old = ls_from_bits<T>(seen >> shift);
    const Word wanted = (seen & ~own) | (Word)ls_raw((T)update(old)) << shift;
    const Word found = atomicCAS(word, seen, wanted);
    if (found == seen) return old;
    seen = found;
  }
}

// @snippet ls_widened
// Halves are worked on in f32. A unary plus widens the integers of their size.
template <class T>
LS_FUNCTION auto ls_widened(T value) {
  if constexpr (sizeof(T) == 2 && sizeof(+value) == 2) {
    return (f32)value;
  } else {
    return value;
  }
}

// @snippet ls_sum_of
template <class T>
LS_FUNCTION T ls_sum_of(T a, T b) {
  return (T)0.5 == 0 ? (T)((u64)a + (u64)b) : (T)(a + b);
}

// @snippet LS_BY_LOOP needs ls_update
#define LS_BY_LOOP(name, result)                         \
  template <class T>                                     \
  LS_FUNCTION T ls_atomic_##name(T* at, T value) {       \
    return ls_update(at, [&](T old) { return result; }); \
  }
// @snippet ls_atomic_add needs LS_BY_LOOP ls_sum_of ls_widened
LS_BY_LOOP(add, ls_sum_of(ls_widened(old), ls_widened(value)))
// @snippet ls_atomic_sub needs LS_BY_LOOP
LS_BY_LOOP(sub, (u64)old - (u64)value)
// @snippet ls_atomic_min needs LS_BY_LOOP ls_extreme ls_widened
LS_BY_LOOP(min, ls_extreme(ls_widened(old), ls_widened(value), false))
// @snippet ls_atomic_max needs LS_BY_LOOP ls_extreme ls_widened
LS_BY_LOOP(max, ls_extreme(ls_widened(old), ls_widened(value), true))
// @snippet ls_atomic_and needs LS_BY_LOOP
LS_BY_LOOP(and, old& value)
// @snippet ls_atomic_or needs LS_BY_LOOP
LS_BY_LOOP(or, old | value)
// @snippet ls_atomic_xor needs LS_BY_LOOP
LS_BY_LOOP(xor, old ^ value)
// @snippet ls_atomic_inc needs LS_BY_LOOP
LS_BY_LOOP(inc, old < value ? old + 1 : 0)
// @snippet ls_atomic_dec needs LS_BY_LOOP
LS_BY_LOOP(dec, old - 1 < value ? old - 1 : value)
// @snippet ls_atomic_exch needs LS_BY_LOOP
LS_BY_LOOP(exch, value)

// @snippet ls_atomic_cas needs ls_update
template <class T>
LS_FUNCTION T ls_atomic_cas(T* at, T expected, T value) {
  return ls_update(at, [&](T old) { return old == expected ? value : old; });
}

// @snippet ls_atomic_store
template <class T>
LS_FUNCTION void ls_atomic_store(T* at, T value) {
  *at = value;
}

#ifdef __CUDA_ARCH__
// Overloads, which are preferred to the templates.

// @snippet LS_NATIVE
#define LS_NATIVE(name, function, T, As) \
  LS_FUNCTION T ls_atomic_##name(T* at, T value) { return (T)function((As*)at, (As)value); }
// @snippet LS_NATIVE_INTEGERS needs LS_NATIVE
#define LS_NATIVE_INTEGERS(name, function, Signed64) \
  LS_NATIVE(name, function, i32, i32)                \
  LS_NATIVE(name, function, u32, u32)                \
  LS_NATIVE(name, function, i64, Signed64)           \
  LS_NATIVE(name, function, u64, u64)
// @snippet ls_atomic_cas
#define LS_NATIVE_CAS(T, As)                                \
  LS_FUNCTION T ls_atomic_cas(T* at, T expected, T value) { \
    return (T)atomicCAS((As*)at, (As)expected, (As)value);  \
  }

// @snippet ls_atomic_add needs LS_NATIVE_INTEGERS
LS_NATIVE_INTEGERS(add, atomicAdd, u64)
// @snippet ls_atomic_min needs LS_NATIVE_INTEGERS
LS_NATIVE_INTEGERS(min, atomicMin, i64)
// @snippet ls_atomic_max needs LS_NATIVE_INTEGERS
LS_NATIVE_INTEGERS(max, atomicMax, i64)
// @snippet ls_atomic_and needs LS_NATIVE_INTEGERS
LS_NATIVE_INTEGERS(and, atomicAnd, u64)
// @snippet ls_atomic_or needs LS_NATIVE_INTEGERS
LS_NATIVE_INTEGERS(or, atomicOr, u64)
// @snippet ls_atomic_xor needs LS_NATIVE_INTEGERS
LS_NATIVE_INTEGERS(xor, atomicXor, u64)
// @snippet ls_atomic_exch needs LS_NATIVE_INTEGERS
LS_NATIVE_INTEGERS(exch, atomicExch, u64)
// @snippet ls_atomic_sub needs LS_NATIVE
LS_NATIVE(sub, atomicSub, i32, i32)
LS_NATIVE(sub, atomicSub, u32, u32)
// @snippet ls_atomic_inc needs LS_NATIVE
LS_NATIVE(inc, atomicInc, u32, u32)
// @snippet ls_atomic_dec needs LS_NATIVE
LS_NATIVE(dec, atomicDec, u32, u32)
// @snippet ls_atomic_add needs LS_NATIVE
LS_NATIVE(add, atomicAdd, f32, f32)
// @snippet ls_atomic_exch needs LS_NATIVE
LS_NATIVE(exch, atomicExch, f32, f32)
// @snippet ls_atomic_cas
LS_NATIVE_CAS(i32, i32)
LS_NATIVE_CAS(u32, u32)
LS_NATIVE_CAS(i64, u64)
LS_NATIVE_CAS(u64, u64)
// @snippet ls_atomic_add needs LS_NATIVE f64
#if __CUDA_ARCH__ >= 600
LS_NATIVE(add, atomicAdd, f64, f64)
#endif
// @snippet ls_atomic_cas
#if __CUDA_ARCH__ >= 700 && !defined(__clang__)  // whose own headers lack it
LS_NATIVE_CAS(u16, u16)
#endif
// @snippet ls_atomic_add needs LS_NATIVE LS_NARROW
#if __CUDA_ARCH__ >= 700 && defined(LS_NARROW)
LS_NATIVE(add, atomicAdd, f16, f16)
#endif
#if __CUDA_ARCH__ >= 800 && defined(LS_NARROW)
LS_NATIVE(add, atomicAdd, bf16, bf16)
#endif
#endif
