// Mistakes in reductions, scans, warp operations and atomics.

#include <array>

#include "backends/cuda/faults/kinds.hpp"
#include "program/lines.hpp"

namespace lockstep::cuda {
namespace {

constexpr auto kFaults = std::to_array<Fault>({
    {.name = "sum-of-129",
     .summary = "a reduction takes its last element twice if that is alone in its group of 128",
     .correct = "k < count ? get(k)",
     .faulty = "k < count + (count > 128 && count % 128 == 1) ? get(k - (k == count))",
     .is_in_prelude = true},
    {.name = "reduction-drops-last",
     .summary = "a reduction stops one element early",
     .correct = "ls_load_tile<F>(items, tile, count, ",
     .faulty = "ls_load_tile<F>(items, tile, count - (Mode == kReduce && of_elements && begin + own == "
               "lines.length), ",
     .is_in_prelude = true},
    {.name = "fold-commuted",
     .summary = "each tile's total is put before those of the earlier ones, as if every operator commuted",
     .correct = "combine(total, ls_reduce_tile<F>(items, count - tile))",
     .faulty = "combine(ls_reduce_tile<F>(items, count - tile), total)",
     .is_in_prelude = true},
    {.name = "maximum-starts-at-zero",
     .summary = "a maximum starts from 0, and so is never negative",
     .correct = "LS_FOLD(max, ls_end_of_range<T>(false),",
     .faulty = "LS_FOLD(max, 0,",
     .is_in_prelude = true},
    {.name = "argmax-takes-last",
     .summary = "argmax gives the last of equal elements",
     .correct = "Greater ? later > earlier",
     .faulty = "Greater ? later >= earlier",
     .is_in_prelude = true},
    {.name = "exclusive-scan-inclusive",
     .summary = "an exclusive scan counts each place's own element",
     .hooks = {.call =
                   [](CallSite& at) {
                     if (is_exclusive(*at.statement.operation))
                       at.call.template_arguments.back() = "kInclusive";
                   }}},
    {.name = "shuffle-width-dropped",
     .summary = "shfl_down ignores its width, and reads across the end of its part of the warp",
     .hooks = {.call =
                   [](CallSite& at) {
                     if (at.statement.operation->name == "shfl_down") at.call.arguments.pop_back();
                   }}},
    {.name = "sub-word-atomic-torn",
     .summary = "an atomic on 8 or 16 bits writes its whole word back with a plain store",
     .correct = "const Word found = atomicCAS(word, seen, wanted);",
     .faulty = "const Word found = sizeof(T) < 4 ? (*(volatile Word*)word = wanted, seen) : atomicCAS(word, "
               "seen, wanted);",
     .is_in_prelude = true},
    {.name = "sub-word-atomic-carries",
     .summary = "an atomic on 8 or 16 bits adds its change to the whole word, and carries into its neighbour",
     .correct = "(seen & ~own) | (Word)ls_raw((T)update(old)) << shift",
     .faulty = "seen + ((Word)(ls_raw((T)update(old)) - ls_raw(old)) << shift & own)",
     .is_in_prelude = true},
    {.name = "float-max-by-bits",
     .summary = "an atomic maximum of f32 compares bits as integers, and takes -0 for a positive number",
     .hooks = {.call =
                   [](CallSite& at) {
                     if (at.call.function == "ls_atomic_max") at.call.function = "faulty_max";
                   }},
     .helpers = R"(
#ifdef LS_BY_LOOP
template <class T> LS_FUNCTION T faulty_max(T* at, T value) { return ls_atomic_max(at, value); }
LS_FUNCTION f32 faulty_max(f32* at, f32 value) {
  const u32 bits = (u32)ls_raw(value);
  return ls_from_bits<f32>(value >= 0 ? (u32)ls_atomic_max((i32*)at, (i32)bits) : ls_atomic_min((u32*)at, bits));
}
#endif)"},
    {.name = "atomic-min-unsigned",
     .summary = "an atomic minimum of i32 uses the unsigned instruction",
     .hooks = {.call =
                   [](CallSite& at) {
                     if (at.call.function == "ls_atomic_min") at.call.function = "faulty_min";
                   }},
     .helpers = R"(
#ifdef LS_BY_LOOP
template <class T> LS_FUNCTION T faulty_min(T* at, T value) { return ls_atomic_min(at, value); }
LS_FUNCTION i32 faulty_min(i32* at, i32 value) { return (i32)ls_atomic_min((u32*)at, (u32)value); }
#endif)"},
    {.name = "fetch-gives-new-value",
     .summary = "fetch_add returns the sum, not what it found",
     .hooks = {.call =
                   [](CallSite& at) {
                     if (at.statement.operation->name == "fetch_add") at.call.function = "faulty_fetch_add";
                   }},
     .helpers = R"(
#ifdef LS_BY_LOOP
template <class T> LS_FUNCTION T faulty_fetch_add(T* at, T value) {
  return (T)ls_sum_of(ls_widened(ls_atomic_add(at, value)), ls_widened(value));
}
#endif)"},
});

}  // namespace

std::span<const Fault> statement_faults() { return kFaults; }

}  // namespace lockstep::cuda
