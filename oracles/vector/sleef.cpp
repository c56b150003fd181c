#include "oracles/vector/sleef.hpp"

#include "oracles/vector/sleef_calls.hpp"

// sleef.h declares an instruction set's functions only if the whole file is compiled for that set.
#define LOCKSTEP_IMPORT(name, accuracy, ...)                                  \
  extern "C" double Sleef_##name##d1_##accuracy##purec(__VA_ARGS__(double));  \
  extern "C" __m256d Sleef_##name##d4_##accuracy##avx2(__VA_ARGS__(__m256d)); \
  extern "C" __m512d Sleef_##name##d8_##accuracy##avx512f(__VA_ARGS__(__m512d));
#define LOCKSTEP_ONE(type) type
#define LOCKSTEP_TWO(type) type, type

namespace lockstep::sleef {
namespace {

void apply(auto one, auto four, auto eight, Doubles& out, const auto&... operands) {
  const Isa isa = current_isa();
  if (isa == Isa::Avx512) {
    call(eight, kTile, out.data(), operands.data()...);
  } else if (isa == Isa::Avx2) {
    call(four, kTile, out.data(), operands.data()...);
  } else {
    for (std::size_t i = 0; i < kTile; ++i) out[i] = one(operands[i]...);
  }
}

}  // namespace

#define LOCKSTEP_WIDTHS(name, accuracy) \
  Sleef_##name##d1_##accuracy##purec, Sleef_##name##d4_##accuracy##avx2, Sleef_##name##d8_##accuracy##avx512f

#define LOCKSTEP_DEFINE(name, accuracy)         \
  LOCKSTEP_IMPORT(name, accuracy, LOCKSTEP_ONE) \
  void name(Doubles& out, const Doubles& a) { apply(LOCKSTEP_WIDTHS(name, accuracy), out, a); }
LOCKSTEP_SLEEF_UNARY(LOCKSTEP_DEFINE)
#undef LOCKSTEP_DEFINE

#define LOCKSTEP_DEFINE(name, accuracy)                         \
  LOCKSTEP_IMPORT(name, accuracy, LOCKSTEP_TWO)                 \
  void name(Doubles& out, const Doubles& a, const Doubles& b) { \
    apply(LOCKSTEP_WIDTHS(name, accuracy), out, a, b);          \
  }
LOCKSTEP_SLEEF_BINARY(LOCKSTEP_DEFINE)

}  // namespace lockstep::sleef
