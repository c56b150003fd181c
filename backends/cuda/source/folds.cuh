// Reductions and scans. A block takes one chunk of one line, a tile at a time. A line of several chunks takes
// two launches: phase 0 leaves each chunk's total in the scratch memory, and phase 1 gives the results.

// @always
#ifndef LS_HOST
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/std/functional>
#endif

enum LsFoldMode { kReduce, kInclusive, kExclusive };

// Element k of line n has the number n * apart + k * step.
struct LsLines {
  u64 count, length, apart, step;
};

// @snippet LsPlainFold
template <class T>
struct LsPlainFold {
  typedef T Held;
  LS_FUNCTION T hold(T value, u64) { return value; }
  LS_FUNCTION T result(T held) { return held; }
};

// @snippet ls_fold_add needs LsPlainFold
// Integers wrap, since the order is not the caller's to choose.
template <class T>
struct ls_fold_add : LsPlainFold<T> {
  LS_FUNCTION T identity() { return 0; }
#ifdef LS_HOST
  struct Combine {
    T operator()(T a, T b) const { return (T)0.5 == 0 ? (T)((u64)a + (u64)b) : a + b; }
  };
#else
  typedef ::cuda::std::plus<> Combine;  // for which CUB has instructions of its own
#endif
};

// @snippet LS_COMBINE
#define LS_COMBINE(value)                                                            \
  struct Combine {                                                                   \
    __device__ Held operator()(const Held& a, const Held& b) const { return value; } \
  }

// @snippet LS_FOLD needs LsPlainFold LS_COMBINE
#define LS_FOLD(name, first, value)            \
  template <class T>                           \
  struct ls_fold_##name : LsPlainFold<T> {     \
    typedef T Held;                            \
    LS_FUNCTION T identity() { return first; } \
    LS_COMBINE(value);                         \
  }

// @snippet ls_end_of_range needs Ls ls_from_bits
template <class T>
LS_FUNCTION T ls_end_of_range(bool upper) {
  if constexpr ((T)0.5 == 0) return upper ? (T)Ls<T>::highest : (T)Ls<T>::lowest;
  return (T)ls_from_bits<f32>(upper ? 0x7f800000 : 0xff800000);
}

// @snippet ls_compose
// The upper half of each is m and the lower c, in the map from x to m * x + c. `a` is applied first.
template <class T>
LS_FUNCTION T ls_compose(T a, T b) {
  const int half = 4 * sizeof(T);
  const T m = b >> half, low = ((T)1 << half) - 1;
  return (a & ~low) * m | (((a & low) * m + (b & low)) & low);
}

// @snippet ls_fold_mul needs LS_FOLD
LS_FOLD(mul, 1, (T)0.5 == 0 ? (T)((u64)a * (u64)b) : (T)(a * b));
// @snippet ls_fold_min needs LS_FOLD ls_end_of_range ls_extreme
LS_FOLD(min, ls_end_of_range<T>(true), ls_extreme(a, b, false));
// @snippet ls_fold_max needs LS_FOLD ls_end_of_range ls_extreme
LS_FOLD(max, ls_end_of_range<T>(false), ls_extreme(a, b, true));
// @snippet ls_fold_or needs LS_FOLD
LS_FOLD(or, false, a || b);
// @snippet ls_fold_and needs LS_FOLD
LS_FOLD(and, true, a&& b);
// @snippet ls_fold_compose needs LS_FOLD ls_compose
LS_FOLD(compose, (T)1 << 4 * sizeof(T), ls_compose(a, b));

// @snippet ls_fold_argmin ls_fold_argmax needs LS_COMBINE
template <class T, bool Greater>
struct LsArgFold {
  struct Held {
    T value;
    i64 place;
  };
  LS_FUNCTION Held identity() { return {0, -1}; }
  LS_FUNCTION Held hold(T value, u64 place) { return {value, (i64)place}; }
  LS_FUNCTION i64 result(Held held) { return held.place; }
  LS_FUNCTION bool beats(T later, T earlier) {
    return earlier == earlier && (later != later || (Greater ? later > earlier : later < earlier));
  }
  LS_COMBINE(a.place < 0 || (b.place >= 0 && beats(b.value, a.value)) ? b : a);
};
template <class T>
using ls_fold_argmin = LsArgFold<T, false>;
template <class T>
using ls_fold_argmax = LsArgFold<T, true>;

// @snippet ls_fold
constexpr int kLsItems = 4;

// Both take a tile, of which each thread has neighbouring items, and give its total to every thread. The scan
// leaves in each item's place the total up to it, or with it.
#ifdef LS_HOST
// One thread does the block's work, since a barrier is slow here.
constexpr int kLsThreads = 1;

template <class F, bool Inclusive>
LS_FUNCTION typename F::Held ls_scan_tile(typename F::Held (&items)[kLsItems], u64) {
  typename F::Held total = F::identity();
  for (auto& item : items) {
    const typename F::Held next = typename F::Combine()(total, item);
    item = Inclusive ? next : total;
    total = next;
  }
  return total;
}

template <class F>
LS_FUNCTION typename F::Held ls_reduce_tile(typename F::Held (&items)[kLsItems], u64 count) {
  return ls_scan_tile<F, true>(items, count);
}
#else
constexpr int kLsThreads = 256;

template <class Held>
LS_FUNCTION Held ls_from_first_thread(Held value) {
  __shared__ Held shared;
  if (threadIdx.x == 0) shared = value;
  __syncthreads();
  value = shared;
  __syncthreads();
  return value;
}

template <class F>
LS_FUNCTION typename F::Held ls_reduce_tile(typename F::Held (&items)[kLsItems], u64 count) {
  typedef typename F::Held Held;
  typedef cub::WarpReduce<Held> Warp;
  typedef cub::BlockReduce<Held, kLsThreads> Block;
  __shared__ typename Warp::TempStorage for_warp;
  __shared__ typename Block::TempStorage for_block;
  typename F::Combine combine;
  Held own = items[0];
  for (int i = 1; i < kLsItems; ++i) own = combine(own, items[i]);
  if (count > 32 * kLsItems) {
    own = Block(for_block).Reduce(own, combine);
  } else if (threadIdx.x < 32) {
    own = Warp(for_warp).Reduce(own, combine);
  }
  return ls_from_first_thread(own);
}

template <class F, bool Inclusive>
LS_FUNCTION typename F::Held ls_scan_tile(typename F::Held (&items)[kLsItems], u64 count) {
  typedef typename F::Held Held;
  typedef cub::WarpScan<Held> Warp;
  typedef cub::BlockScan<Held, kLsThreads, cub::BLOCK_SCAN_WARP_SCANS> Block;
  __shared__ typename Warp::TempStorage for_warp;
  __shared__ typename Block::TempStorage for_block;
  typename F::Combine combine;
  Held total = F::identity();
  if (count > 32 * kLsItems) {
    if constexpr (Inclusive) Block(for_block).InclusiveScan(items, items, combine, total);
    if constexpr (!Inclusive) Block(for_block).ExclusiveScan(items, items, F::identity(), combine, total);
  } else if (threadIdx.x < 32) {
    Held before = items[0];
    for (int i = 1; i < kLsItems; ++i) before = combine(before, items[i]);
    Warp(for_warp).ExclusiveScan(Held(before), before, F::identity(), combine, total);
    for (Held& item : items) {
      const Held next = combine(before, item);
      item = Inclusive ? next : before;
      before = next;
    }
  }
  return ls_from_first_thread(total);
}
#endif

template <class F, class Get>
LS_FUNCTION void ls_load_tile(typename F::Held (&items)[kLsItems], u64 tile, u64 count, Get get) {
  for (int i = 0; i < kLsItems; ++i) {
    const u64 k = tile + threadIdx.x * kLsItems + i;
    items[i] = k < count ? get(k) : F::identity();
  }
}

template <class F, LsFoldMode Mode, class Read, class Write>
LS_FUNCTION void ls_fold(LsLines lines, u64 chunk, int phase, void* scratch, Read read, Write write) {
  typedef typename F::Held Held;
  const u64 line = blockIdx.y + (u64)gridDim.y * blockIdx.z;
  if (line >= lines.count || threadIdx.x >= kLsThreads) return;
  const u64 chunks = (lines.length + chunk - 1) / chunk, begin = blockIdx.x * chunk;
  const u64 own = lines.length - begin < chunk ? lines.length - begin : chunk;
  const u64 start = line * lines.apart + begin * lines.step;
  Held* totals = (Held*)scratch + line * chunks;
  typename F::Combine combine;
  Held items[kLsItems];

  // The total of this chunk, of all chunks, or for a scan of those before this one.
  const bool of_elements = phase == 0 || (Mode == kReduce && chunks <= 1);
  const u64 count = of_elements ? own : Mode == kReduce ? chunks : blockIdx.x;
  const auto element = [&](u64 k) { return F::hold(read(start + k * lines.step), begin + k); };
  Held total = F::identity();
  for (u64 tile = 0; tile < count; tile += kLsThreads * kLsItems) {
    ls_load_tile<F>(items, tile, count, [&](u64 k) { return of_elements ? element(k) : totals[k]; });
    total = combine(total, ls_reduce_tile<F>(items, count - tile));
  }
  if (phase == 0) {
    if (threadIdx.x == 0) totals[blockIdx.x] = total;
  } else if constexpr (Mode == kReduce) {
    if (threadIdx.x == 0) write(F::result(total), line);
  } else {
    for (u64 tile = 0; tile < own; tile += kLsThreads * kLsItems) {
      ls_load_tile<F>(items, tile, own, element);
      const Held of_tile = ls_scan_tile < F, Mode == kInclusive > (items, own - tile);
      for (int i = 0; i < kLsItems; ++i) {
        const u64 k = tile + threadIdx.x * kLsItems + i;
        if (k < own) write(F::result(combine(total, items[i])), start + k * lines.step);
      }
      total = combine(total, of_tile);
    }
  }
}
