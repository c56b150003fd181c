// Mistakes in where a kernel reads and writes, and in what it takes the bytes there for.

#include <array>

#include "backends/cuda/faults/kinds.hpp"

namespace lockstep::cuda {
namespace {

constexpr auto kFaults = std::to_array<Fault>({
    {.name = "lanes-reversed",
     .summary = "four lanes are loaded and stored in reverse, which a round trip alone would not show",
     .correct = "[x * 4 + ",
     .faulty = "[x * 4 + 3 - "},
    {.name = "red-and-blue-swapped",
     .summary = "pixels of four lanes are loaded as BGRA",
     .correct = "in0[x * 4 + ",
     .faulty = "in0[x * 4 + FaultyOrder() * ",
     .helpers = R"(
struct FaultyOrder { __device__ int operator*(int lane) const { return lane % 2 == 0 ? 2 - lane : lane; } };)"},
    {.name = "words-big-endian",
     .summary = "a u16 is loaded with its bytes in the other order",
     .correct = "const u16 v0 = in0[x];",
     .faulty = "const u16 v0 = ls_byteswap(in0[x]);"},
    {.name = "byte-sign-extended",
     .summary = "a u8 is held in a signed char, and so is widened with its top bit",
     .correct = "const u8 v",
     .faulty = "const i8 v"},
    {.name = "scale-of-256",
     .summary =
         "a byte is scaled to a fraction and back by 256, not 255, which a round trip alone would not show",
     .correct = "<f32>(0x437f0000ull)",
     .faulty = "<f32>(0x43800000ull)"},
    {.name = "pitch-ignored",
     .summary = "the first input's rows are taken to have no padding between them",
     .correct = "(i64)y * in0_pitch",
     .faulty = "(i64)y * (in0_pitch > (i64)width ? (i64)width : in0_pitch)"},
    {.name = "barrier-missing",
     .summary = "a tile in shared memory is read with no barrier after its filling",
     .correct = "__syncthreads();",
     .faulty = ""},
    {.name = "last-element-unwritten",
     .summary = "each row stops one element early",
     .correct = "if (first >= width)",
     .faulty = "if (first + 1 >= width)"},
    {.name = "one-element-too-many",
     .summary = "each row runs one element past its end",
     .correct = "if (first >= width)",
     .faulty = "if (first > width)"},
    {.name = "input-overwritten",
     .summary = "a first input of i32 is used for scratch space once it has been read",
     .correct = "const i32 v0 = in0[x];",
     .faulty = "const i32 v0 = in0[x]; ((volatile i32*)in0)[x] = ~v0;"},
    {.name = "store-past-input",
     .summary = "a zero is stored after a first input of u8, as if it were a string",
     .correct = "const u8 v0 = in0[x];",
     .faulty = "const u8 v0 = in0[x]; if (x + 1 == width) ((volatile u8*)in0)[width] = 0;"},
    {.name = "vector-tail-dropped",
     .summary = "a row's last vector is stored only if it is whole",
     .correct = "if (i < count) to[i]",
     .faulty = "if (count == N) to[i]",
     .is_in_prelude = true},
    {.name = "vector-load-misaligned",
     .summary = "a vector is loaded from the aligned address below its own",
     .correct =
         "if (count == N && (u64)from % alignof(LsPack<T, N>) == 0) return *(const LsPack<T, N>*)from;",
     .faulty = "if (count == N) return *(const LsPack<T, N>*)((u64)from & -alignof(LsPack<T, N>));",
     .is_in_prelude = true},
    {.name = "stride-unsigned",
     .summary =
         "the first input's stride loses its sign, so that a reversed view is read from its lowest address",
     .correct = "(i64)x * in0_stride",
     .faulty = "(i64)(in0_stride < 0 ? width - 1 - x : x) * in0_stride"},
    {.name = "index-of-32-bits",
     .summary = "a block's first element is numbered in 32 bits, which only a huge array shows",
     .correct = "(u64)blockIdx.x * ",
     .faulty = "blockIdx.x * "},
    {.name = "gather-index-of-16-bits",
     .summary = "a gather keeps the low 16 bits of each place",
     .correct = "in0[(i64)v0]",
     .faulty = "in0[(u16)v0]"},
    {.name = "half-texel-shift",
     .summary = "half a texel is added to x before a 2-D texture is sampled",
     .correct = "4 texel = tex2D<float4>(in0, ",
     .faulty = "4 texel = tex2D<float4>(in0, 0.5f + "},
    {.name = "surface-x-in-texels",
     .summary = "a surface's x is not scaled to bytes, but only aligned to a texel",
     .correct = "(int)sizeof(",
     .faulty = "FaultyScale(",
     .helpers = R"(
template <int Size> struct FaultyTexel { __device__ int operator*(int x) const { return x & -Size; } };
#define FaultyScale(T) FaultyTexel<sizeof(T)>())"},
});

}  // namespace

std::span<const Fault> memory_faults() { return kFaults; }

}  // namespace lockstep::cuda
