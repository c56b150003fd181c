// What CUDA C++ has built in, so that a C++ compiler can build the same modules for the CPU.

// @always
#define LS_HOST
#undef __global__  // CUDA's headers define these, where a module has them
#undef __device__
#undef __shared__
#define __global__
#define __device__
#define __shared__ static

struct LsDim {
  unsigned x, y, z;
};

// The binding sets these before it runs each thread.
extern "C" {
LsDim threadIdx, blockIdx, blockDim, gridDim;
void (*__syncthreads)();
}

// @snippet clock64
static inline long long clock64() { return (long long)(__builtin_ia32_rdtsc() >> 1); }
// @snippet abs
#define abs __builtin_abs
// @snippet llabs
#define llabs __builtin_llabs

// @snippet min
template <class T>
static inline T min(T a, T b) {
  return b < a ? b : a;
}

// @snippet max
template <class T>
static inline T max(T a, T b) {
  return b > a ? b : a;
}

// @snippet __brevll
// These go bit by bit, to have nothing in common with the oracle.
static __attribute__((noinline)) unsigned long long __brevll(unsigned long long a) {
  unsigned long long reversed = 0;
  for (int i = 0; i < 64; ++i) reversed |= (a >> i & 1) << (63 - i);
  return reversed;
}

// @snippet __popcll
static __attribute__((noinline)) int __popcll(unsigned long long a) {
  int count = 0;
  for (; a != 0; a &= a - 1) ++count;
  return count;
}

// @snippet __clzll
static __attribute__((noinline)) int __clzll(unsigned long long a) {
  int count = 64;
  for (; a != 0; a >>= 1) --count;
  return count;
}

// @snippet __umul64hi
static __attribute__((noinline)) unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  unsigned long long high = 0;
  for (int i = 0; i < 64; ++i) {
    const unsigned long long sum = high + (b >> i & 1 ? a : 0);
    high = sum >> 1 | (unsigned long long)(sum < high) << 63;
  }
  return high;
}

// @snippet __mul64hi needs __umul64hi
static inline long long __mul64hi(long long a, long long b) {
  return (long long)(__umul64hi(a, b) - (a < 0 ? b : 0) - (b < 0 ? a : 0));
}

// @snippet __brev needs __brevll
static inline unsigned __brev(unsigned a) { return (unsigned)(__brevll(a) >> 32); }
// @snippet __popc needs __popcll
static inline int __popc(unsigned a) { return __popcll(a); }
// @snippet __clz needs __clzll
static inline int __clz(unsigned a) { return __clzll(a) - 32; }
// @snippet __ffsll needs __clzll
static inline int __ffsll(unsigned long long a) { return 64 - __clzll(a & (0 - a)); }
// @snippet __ffs needs __ffsll
static inline int __ffs(unsigned a) { return __ffsll(a); }
// @snippet __mulhi
static inline int __mulhi(int a, int b) { return (int)((long long)a * b >> 32); }
// @snippet __umulhi
static inline unsigned __umulhi(unsigned a, unsigned b) {
  return (unsigned)((unsigned long long)a * b >> 32);
}
// @snippet __sad needs min max
static inline unsigned __sad(int a, int b, unsigned c) {
  return (unsigned)max(a, b) - (unsigned)min(a, b) + c;
}
// @snippet __usad needs min max
static inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return max(a, b) - min(a, b) + c; }
// @snippet __hadd
static inline int __hadd(int a, int b) { return (a >> 1) + (b >> 1) + (a & b & 1); }
// @snippet __rhadd
static inline int __rhadd(int a, int b) { return (a >> 1) + (b >> 1) + ((a | b) & 1); }
// @snippet __uhadd
static inline unsigned __uhadd(unsigned a, unsigned b) { return (a >> 1) + (b >> 1) + (a & b & 1); }
// @snippet __urhadd
static inline unsigned __urhadd(unsigned a, unsigned b) { return (a >> 1) + (b >> 1) + ((a | b) & 1); }

// @snippet __funnelshift_l
static inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned count) {
  return count % 32 == 0 ? high : high << count % 32 | low >> (32 - count % 32);
}

// @snippet __funnelshift_r
static inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned count) {
  return count % 32 == 0 ? low : low >> count % 32 | high << (32 - count % 32);
}

// @snippet __byte_perm
static __attribute__((noinline)) unsigned __byte_perm(unsigned a, unsigned b, unsigned selector) {
  const unsigned long long bytes = (unsigned long long)b << 32 | a;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  return result;
}

// @snippet __dp4a
static inline int __dp4a(int a, int b, int c) {
  unsigned sum = (unsigned)c;
  for (int i = 0; i < 32; i += 8) sum += (unsigned)((signed char)(a >> i) * (signed char)(b >> i));
  return (int)sum;
}

static inline unsigned __dp4a(unsigned a, unsigned b, unsigned c) {
  for (int i = 0; i < 32; i += 8) c += (a >> i & 255) * (b >> i & 255);
  return c;
}
