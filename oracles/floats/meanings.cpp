#include "oracles/floats/meanings.hpp"

#include <cmath>
#include <functional>

#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

using namespace condition;

Answer rounded(Type type, double value) {
  const Bits bits = round_to(type, value);
  return {bits, when(std::isfinite(value) && !std::isfinite(decode(type, bits)), kWrapped)};
}

// Rounding a product or a quotient to f64 and then to p bits equals rounding it once, if 2p + 2 <= 53.
// So this serves f32 and narrower.
template <class Operator>
Answer through_double(const Application& to, std::size_t i) {
  return rounded(to.type, Operator{}(decode(to.type, to.operands[0][i]), decode(to.type, to.operands[1][i])));
}

// From 2^52 up, doubles are one apart, so the addition rounds to an integer.
Answer nearest_integer(const Application& to, std::size_t i) {
  const double value = decode(to.type, to.operands[0][i]);
  const double size = std::fabs(value);
  return rounded(to.type, size < 0x1p52 ? std::copysign((size + 0x1p52) - 0x1p52, value) : value);
}

// Truncates. Out of range gives the nearer end of the range, and NaN gives 0.
Answer to_integer(Type type, double value) {
  if (type == Type::Bool) return {value != 0 ? 1U : 0U};
  if (std::isnan(value)) return {0, kNanToInteger};
  const Bits end = value < 0 ? smallest_of(type) : largest_of(type);
  if (std::fabs(value) >= 0x1p64) return {end, kFloatOutOfRange};
  const auto size = static_cast<Bits>(std::fabs(value));
  if (size > magnitude_of(type, end)) return {end, kFloatOutOfRange};
  return {(value < 0 ? Bits{0} - size : size) & mask_of(type)};
}

Answer cast(const Application& to, std::size_t i) {
  const Bits bits = to.operands[0][i];
  if (!is_float(to.type)) {
    return {round_to(to.result_type, is_negative(to.type, bits), magnitude_of(to.type, bits), 0)};
  }
  const double value = decode(to.type, bits);
  return is_float(to.result_type) ? rounded(to.result_type, value) : to_integer(to.result_type, value);
}

template <Answer (*Rule)(const Application&, std::size_t)>
void apply_to_each(const Application& to) {
  for (std::size_t i = 0; i < to.results.size(); ++i) {
    const Answer answer = Rule(to, i);
    to.results[i] = answer.bits;
    to.conditions[i] = answer.conditions;
  }
}

constexpr auto kMeanings = std::to_array<NamedMeaning>({
    {"mul", apply_to_each<through_double<std::multiplies<>>>},
    {"div", apply_to_each<through_double<std::divides<>>>},
    {"rint", apply_to_each<nearest_integer>},
    {"cast", apply_to_each<cast>},
});

}  // namespace

std::span<const NamedMeaning> float_meanings() { return kMeanings; }

}  // namespace lockstep
