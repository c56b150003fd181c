// Mistakes in where a kernel reads and writes, and in what it takes the bytes there for.

#include <array>

#include <fmt/core.h>

#include "backends/cuda/faults/kinds.hpp"

namespace lockstep::cuda {
namespace {

using enum Type;

// Whether a kernel starts with this load, from a first input that is a dense row of that type.
bool opens_with(const LoadSite& at, Type type) {
  const Input& input = at.input;
  return at.is_first && at.value == 0 && input.type == type && input.is_in_memory() &&
         input.route == Route::Global && input.components == 1 && !input.strided;
}

constexpr auto kFaults = std::to_array<Fault>({
    {.name = "lanes-reversed",
     .summary = "four lanes are loaded and stored in reverse, which a round trip alone would not show",
     .hooks = {.address =
                   [](AddressSite& at) {
                     if (at.components == 4 && !at.is_strided) at.component = 3 - at.component;
                   }}},
    {.name = "red-and-blue-swapped",
     .summary = "pixels of four lanes are loaded as BGRA",
     .hooks = {.address =
                   [](AddressSite& at) {
                     if (at.is_first_input && at.components == 4 && !at.is_strided && at.component % 2 == 0)
                       at.component = 2 - at.component;
                   }}},
    {.name = "words-big-endian",
     .summary = "a u16 is loaded with its bytes in the other order",
     .hooks = {.load =
                   [](LoadSite& at) {
                     if (opens_with(at, U16)) at.text = "ls_byteswap(" + at.text + ")";
                   }}},
    {.name = "byte-sign-extended",
     .summary = "a u8 is held in a signed char, and so is widened with its top bit",
     .hooks = {.variable =
                   [](VariableSite& at) {
                     if (at.type == U8) at.type = I8;
                   }}},
    {.name = "scale-of-256",
     .summary =
         "a byte is scaled to a fraction and back by 256, not 255, which a round trip alone would not show",
     .hooks = {.literal =
                   [](LiteralSite& at) {
                     if (at.type == F32 && at.bits == 0x437f0000) at.bits = 0x43800000;
                   }}},
    {.name = "pitch-ignored",
     .summary = "the first input's rows are taken to have no padding between them",
     .hooks = {.pitch =
                   [](PitchSite& at) {
                     if (at.is_first_input)
                       at.pitch = fmt::format("({0} > (i64)width ? (i64)width : {0})", at.pitch);
                   }}},
    {.name = "barrier-missing",
     .summary = "a tile in shared memory is read with no barrier after its filling",
     .hooks = {.barrier = [](std::string& statement) { statement.clear(); }}},
    {.name = "last-element-unwritten",
     .summary = "each row stops one element early",
     .hooks = {.bounds_check = [](std::string& is_past) { is_past = "first + 1 >= width"; }}},
    {.name = "one-element-too-many",
     .summary = "each row runs one element past its end",
     .hooks = {.bounds_check = [](std::string& is_past) { is_past = "first > width"; }}},
    {.name = "input-overwritten",
     .summary = "a first input of i32 is used for scratch space once it has been read",
     .hooks = {.load =
                   [](LoadSite& at) {
                     if (opens_with(at, I32)) at.afterwards = " ((volatile i32*)in0)[x] = ~{v};";
                   }}},
    {.name = "store-past-input",
     .summary = "a zero is stored after a first input of u8, as if it were a string",
     .hooks = {.load =
                   [](LoadSite& at) {
                     if (opens_with(at, U8))
                       at.afterwards = " if (x + 1 == width) ((volatile u8*)in0)[width] = 0;";
                   }}},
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
     .hooks = {.address =
                   [](AddressSite& at) {
                     if (at.is_first_input && at.is_strided)
                       at.x = fmt::format("({0}_stride < 0 ? width - 1 - {1} : {1})", at.array, at.x);
                   }}},
    {.name = "index-of-32-bits",
     .summary = "a block's first element is numbered in 32 bits, which only a huge array shows",
     .hooks = {.block_number = [](std::string& number) { number = "blockIdx.x"; }}},
    {.name = "gather-index-of-16-bits",
     .summary = "a gather keeps the low 16 bits of each place",
     .hooks = {.place =
                   [](PlaceSite& at) {
                     if (at.statement.operation->name == "gather") at.text = "(u16)" + at.variable;
                   }}},
    {.name = "half-texel-shift",
     .summary = "half a texel is added to x before a 2-D texture is sampled",
     .hooks = {.call =
                   [](CallSite& at) {
                     if (at.call.function == "tex2D" && at.call.template_arguments[0] == "float4")
                       at.call.arguments[1].insert(0, "0.5f + ");
                   }}},
    {.name = "surface-x-in-texels",
     .summary = "a surface's x is not scaled to bytes, but only aligned to a texel",
     .hooks = {.place =
                   [](PlaceSite& at) {
                     if (at.table.route == Route::Surface)
                       at.text = fmt::format("({} & -{})", at.variable, at.table.element_size());
                   }}},
});

}  // namespace

std::span<const Fault> memory_faults() { return kFaults; }

}  // namespace lockstep::cuda
