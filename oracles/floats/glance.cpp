#include "oracles/floats/glance.hpp"

#include <cstring>

namespace lockstep {
namespace {

using namespace lanes;

// `lane` takes a value and a result, and its answers are summed in 32 bits, so that vectors hold twice as
// many.
std::uint32_t count(const Doubles& values, const std::byte* results, Bits poison, auto lane) {
  return vectorized([&values, results, lane, unwritten = static_cast<std::uint32_t>(poison)] {
    std::uint32_t sum = 0;
    for (std::size_t i = 0; i < kTile; ++i) {
      std::uint32_t word = 0;
      std::memcpy(&word, results + (4 * i), 4);
      const std::uint32_t answer = lane(values[i], word);
      sum += word == unwritten ? 0 : answer;
    }
    return sum;
  });
}

}  // namespace

bool glance_at_rounded(const Doubles& values, const std::byte* results, Bits poison) {
  return kTile == count(values, results, poison, [](double value, std::uint32_t word) {
           const auto right = static_cast<float>(value);
           const bool both_nan =
               all_of(__builtin_isnan(right) != 0, __builtin_isnan(std::bit_cast<float>(word)) != 0);
           return any_of(std::bit_cast<std::uint32_t>(right) == word, both_nan) ? 1U : 0U;
         });
}

bool glance_at_approximate(const Doubles& values, const std::byte* results, Bits poison, double ulp) {
  // The miss is measured in doubles, and all else is done in floats. Scaling keeps it clear of their
  // subnormals.
  const auto reach = static_cast<float>(ulp * (1 - 0x1p-20));
  const auto is_near = [reach](double value, std::uint32_t word) {
    // Across a power of two the finer spacing counts, or a result could be more steps away than it seems.
    const double lower = at_most(size(value), size(std::bit_cast<float>(word)));
    const double binade = clamp(real(bits(lower) & kExponent), 0x1p-126, 0x1p127);
    const double in_ulp = real(bits(0x1p23) + bits(1.0) - bits(binade));
    const auto miss = static_cast<float>((size(value - std::bit_cast<float>(word)) * in_ulp) + 0x1p-100);
    return all_of(miss <= reach,
                  static_cast<std::int32_t>(static_cast<std::uint32_t>(bits(value) >> 32U) ^ word) >= 0)
               ? 1U
               : 0U;
  };
  // Where the results are NaN or infinite, whole tiles are.
  if (size(values[0]) < 0x1p128) return count(values, results, poison, is_near) == kTile;
  const auto is_beyond = [&values](std::size_t i) {
    return any_of(size(values[i]) < 0x1p128, bits(values[i]) == kUnsure) ? 0 : Bits{1};
  };
  return sum_of_lanes(is_beyond) == kTile && glance_at_rounded(values, results, poison);
}

std::optional<std::uint64_t> glance_at_integers(const Doubles& values, const std::byte* results, Bits poison,
                                                Type type, Rounding rounding) {
  static constexpr std::uint32_t kOutOfRange = 1U << 16U;
  // An unsigned result is moved into the signed range, where every instruction set can convert it.
  const std::uint32_t flip = is_signed_integer(type) ? 0 : 1U << 31U;
  const auto with = [&](auto to_whole) {
    return count(values, results, poison,
                 [to_whole, flip, shift = static_cast<double>(flip)](double value, std::uint32_t word) {
                   const double whole = to_whole(value) - shift;
                   const std::uint32_t right = whole == static_cast<std::int32_t>(word ^ flip) ? 1U : 0U;
                   return size(whole + 0.5) > 0x1p31 ? kOutOfRange : right;
                 });
  };
  std::uint32_t sum = 0;
  switch (rounding) {
    case Rounding::Nearest: sum = with([](double y) { return nearest(y); }); break;
    case Rounding::TowardZero: sum = with([](double y) { return inward(y); }); break;
    case Rounding::Up: sum = with([](double y) { return up(y); }); break;
    case Rounding::Down: sum = with([](double y) { return down(y); }); break;
  }
  if ((sum % kOutOfRange) + (sum / kOutOfRange) != kTile) return std::nullopt;
  return sum / kOutOfRange;
}

}  // namespace lockstep
