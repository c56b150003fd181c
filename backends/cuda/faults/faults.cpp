#include "backends/cuda/faults/faults.hpp"

#include <array>
#include <vector>

#include "backends/cuda/faults/forwarding_binding.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

// The kernel still takes the fetch for an integer, and so keeps the low byte of a float.
class ForgetsReadAsInteger final : public ForwardingBinding {
 public:
  using ForwardingBinding::ForwardingBinding;

  Code create_texture(const TextureLayout& layout, Handle memory, Handle& texture) override {
    return ForwardingBinding::create_texture(forget(layout), memory, texture);
  }

  Code bind_reference(Handle module, const std::string& name, const TextureLayout& layout,
                      Handle memory) override {
    return ForwardingBinding::bind_reference(module, name, forget(layout), memory);
  }

 private:
  static TextureLayout forget(TextureLayout layout) {
    if (size_of(layout.type) == 1) layout.normalized = true;
    return layout;
  }
};

template <class Faulty>
std::unique_ptr<Binding> wrap(std::unique_ptr<Binding> inner) {
  return std::make_unique<Faulty>(std::move(inner));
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
    {.name = "sign-ignores-signedness",
     .summary = "sign reads the top bit as a minus sign, in unsigned types too",
     .correct = "ls_sign(",
     .faulty = "faulty_sign(",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_sign(T x) {
  return (T)(ls_bits(x) >> (Ls<T>::width - 1) ? -1 : x != 0);
})"},
    {.name = "texture-read-as-normalized",
     .summary = "an 8-bit texture is bound without CU_TRSF_READ_AS_INTEGER",
     .wrap = wrap<ForgetsReadAsInteger>},
    {.name = "remainder-through-double",
     .summary = "the floored remainder is taken of operands that were rounded to f64",
     .correct = "ls_mod_floor(",
     .faulty = "faulty_mod_floor(",
     .helpers = R"(
template <class T> LS_FUNCTION T faulty_round(T x) { return (double)x < (double)Ls<T>::highest ? (T)(double)x : x; }
template <class T> LS_FUNCTION T faulty_mod_floor(T x, T y) {
  return y == (T)-1 && y < 0 ? (T)0 : ls_mod_floor(faulty_round(x), faulty_round(y));
})"},
    {.name = "lanes-reversed",
     .summary = "four lanes are loaded and stored in reverse, which a round trip alone would not show",
     .correct = "[x * 4 + ",
     .faulty = "[x * 4 + 3 - "},
    {.name = "last-element-unwritten",
     .summary = "each row stops one element early",
     .correct = "if (first >= width)",
     .faulty = "if (first + 1 >= width)"},
    {.name = "one-wrong-bit",
     .summary = "floor has its last bit flipped for one f32 of the 2^32, which only a sweep finds",
     .correct = "floorf(",
     .faulty = "faulty_floor(",
     .helpers = R"(
LS_FUNCTION f32 faulty_floor(f32 x) {
  return x == ls_from_bits<f32>(0x4a3b2c1d) ? ls_from_bits<f32>(0x4a3b2c1c ^ 1) : floorf(x);
})"},
    {.name = "ceil-flushes-subnormals",
     .summary = "ceil takes a subnormal f32 for zero",
     .correct = "ceilf(",
     .faulty = "faulty_ceil(",
     .helpers = R"(
LS_FUNCTION f32 faulty_ceil(f32 x) { return ceilf(fabsf(x) < 0x1p-126f ? x * 0 : x); })"},
    {.name = "exp-overflows-early",
     .summary = "exp of an f32 gives infinity for the largest operand whose result is finite",
     .correct = "(expf(",
     .faulty = "(faulty_exp(",
     .helpers = R"(
LS_FUNCTION f32 faulty_exp(f32 x) { return x >= 0x1.62e42ep6f ? ls_from_bits<f32>(0x7f800000) : expf(x); })"},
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

std::span<const Fault> faults() { return kFaults; }

const Fault& fault_named(std::string_view name) {
  static constexpr Fault kNone;
  if (name.empty()) return kNone;
  std::vector<std::string> names;
  for (const Fault& fault : kFaults) {
    if (fault.name == name) return fault;
    names.emplace_back(fault.name);
  }
  throw Error("{}", unknown_name("fault", name, names));
}

}  // namespace lockstep::cuda
