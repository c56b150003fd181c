// Everything that rounds, against MPFR: formats, float meanings, texels and values as text.
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <mpfr.h>

#include "base/digest.hpp"
#include "oracles/expressions/meaning.hpp"
#include "oracles/expressions/texture.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/tests/layout.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

using namespace condition;
using enum Type;

TEST(Format, DecodesAndClassifiesCodes) {
  for (const Layout& layout : kLayouts) {
    const Type type = layout.type;
    for (const Bits code : layout.codes()) {
      const double right = layout.value(code);
      const bool tiny = right != 0 && std::fabs(right) < std::ldexp(1, 1 - layout.bias);
      ASSERT_TRUE(same(decode(type, code), right) && is_nan(type, code) == std::isnan(right) &&
                  is_infinite(type, code) == std::isinf(right) && is_zero(type, code) == (right == 0) &&
                  is_subnormal(type, code) == tiny)
          << name_of(type) << ' ' << to_hex(type, code);
    }
  }
}

TEST(Format, RoundsEachValueAndBothSidesOfEachTie) {
  for (const Layout& layout : kLayouts) {
    for (const Bits code : layout.codes()) {
      // Looking down from the largest value finds the tie that overflows.
      const double value = layout.value(code);
      const double gap = std::fabs(value) == layout.largest
                             ? value - layout.value(code - 1)
                             : layout.value((code + 1) & mask_of(layout.type)) - value;
      const double tie = value + (gap / 2);
      for (const double x : {value, tie, std::nextafter(tie, 0), std::nextafter(tie, 2 * tie)}) {
        ASSERT_TRUE(same(layout.value(round_to(layout.type, x)), layout.nearest(x)))
            << name_of(layout.type) << ' ' << std::hexfloat << x;
      }
    }
  }
}

TEST(Format, RoundsWideSignificandsAcrossAndBeyondTheRange) {
  for (const Layout& layout : kLayouts) {
    const int reach = layout.bias + 140;
    for (Bits i = 0; i < 30000; ++i) {
      // Cutting both ends makes ties and short significands common.
      const Bits significand = random_bits(3, i) >> (random_bits(4, i) % 64) << (random_bits(5, i) % 64);
      const int exponent = static_cast<int>(random_bits(6, i) % static_cast<Bits>(2 * reach)) - reach;
      const double size =
          layout.round([&](mpfr_ptr to) { return mpfr_set_ui_2exp(to, significand, exponent, MPFR_RNDN); });
      const bool negative = i % 2 != 0;
      ASSERT_TRUE(
          same(layout.value(round_to(layout.type, negative, significand, exponent)), negative ? -size : size))
          << name_of(layout.type) << ' ' << significand << " * 2^" << exponent;
    }
  }
}

Answer truncated(double value, Type to) {
  if (to == Bool) return {static_cast<Bits>(std::fpclassify(value) != FP_ZERO)};
  if (std::isnan(value)) return {0, kNanToInteger};
  Number whole(value);
  mpfr_trunc(whole.value, whole.value);
  if (mpfr_cmp_ui(whole.value, largest_of(to)) > 0) return {largest_of(to), kFloatOutOfRange};
  if (mpfr_cmp_si(whole.value, to_signed(to, smallest_of(to))) < 0)
    return {smallest_of(to), kFloatOutOfRange};
  return {value < 0 ? from_signed(to, mpfr_get_si(whole.value, MPFR_RNDZ))
                    : mpfr_get_ui(whole.value, MPFR_RNDZ)};
}

// All in one call, since a lone value costs as much as a whole tile.
std::vector<std::pair<Bits, Answer>> casts(Type from, Type to, const Column& values) {
  const Operation& cast = operation_named("cast");
  Column results(values.size());
  std::vector<Conditions> met(values.size());
  meaning_of(cast, from, to)({&cast, from, to, {values.data(), values.data(), values.data()}, results, met});
  std::vector<std::pair<Bits, Answer>> answers;
  for (std::size_t i = 0; i < values.size(); ++i) answers.emplace_back(values[i], Answer{results[i], met[i]});
  return answers;
}

void check_cast_to(Type to, const Layout& layout) {
  Column codes = layout.codes();
  for (const double end : {static_cast<double>(largest_of(to)), -static_cast<double>(smallest_of(to))}) {
    for (const double past : {-1.0, -0.5, 0.0, 0.5, 1.0}) codes.push_back(round_to(layout.type, end + past));
  }
  for (const auto& [code, got] : casts(layout.type, to, codes)) {
    const Answer right = truncated(layout.value(code), to);
    ASSERT_TRUE(got.bits == right.bits && (got.conditions & ~kNanOperand) == right.conditions)
        << to_hex(layout.type, code) << " to " << name_of(to);
  }
}

void check_cast_from(Type from, const Layout& layout) {
  Column values{0, 1, mask_of(from), largest_of(from), smallest_of(from)};
  for (Bits i = 0; i < 1000; ++i) {
    // One more or less than a tie is lost if the value passes through a double.
    const Bits round = random_bits(8, i) >> 39U << (i % 40);
    values.insert(values.end(), {round - 1, round, round + 1, 0 - round, random_bits(9, i)});
  }
  for (Bits& value : values) value &= mask_of(from);
  for (const auto& [value, got] : casts(from, layout.type, values)) {
    const double right = layout.round([&](mpfr_ptr to) {
      return is_signed_integer(from) ? mpfr_set_si(to, to_signed(from, value), MPFR_RNDN)
                                     : mpfr_set_ui(to, value, MPFR_RNDN);
    });
    ASSERT_TRUE(same(layout.value(got.bits), right) && got.conditions == when(std::isinf(right), kWrapped))
        << name_of(from) << ' ' << to_hex(from, value);
  }
}

void check_cast_between(const Layout& from, const Layout& to) {
  for (const auto& [code, got] : casts(from.type, to.type, from.codes())) {
    const double right = to.nearest(from.value(code));
    ASSERT_TRUE(same(to.value(got.bits), right) &&
                (got.conditions & ~kNanOperand) ==
                    when(std::isfinite(from.value(code)) && std::isinf(right), kWrapped))
        << to_hex(from.type, code) << " to " << name_of(to.type);
  }
}

TEST(FloatMeanings, CastsAgreeWithMpfr) {
  const Domain serves = operation_named("cast").serves;
  for (const Layout& layout : kLayouts) {
    if (!serves(layout.type)) continue;
    for (const Type type : {Bool, I8, I16, I32, I64, U8, U16, U32, U64}) {
      check_cast_to(type, layout);
      check_cast_from(type, layout);
    }
    for (const Layout& other : kLayouts) {
      if (serves(other.type)) check_cast_between(layout, other);
    }
  }
}

TEST(Texel, NormalizedCodesAreCorrectlyRoundedFractions) {
  for (const auto& [type, one] : std::map<Type, unsigned>{{U8, 255}, {I8, 127}, {U16, 65535}, {I16, 32767}}) {
    const Input input{.type = type, .route = Route::Texture, .texture = {.normalized = true}};
    const Number divisor(one);
    for (Bits code = 0; code <= mask_of(type); ++code) {
      const auto number = is_signed_integer(type) ? to_signed(type, code) : static_cast<std::int64_t>(code);
      const double right =
          kSingle.round([&](mpfr_ptr to) { return mpfr_si_div(to, number, divisor.value, MPFR_RNDN); });
      ASSERT_TRUE(same(kSingle.value(fetch_texel(input, code)), std::max(right, -1.0)))
          << name_of(type) << ' ' << code;
    }
  }
}

TEST(Texel, HalvesWidenAndOtherTexelsAreUnchanged) {
  for (const Bits code : kHalf.codes()) {
    ASSERT_TRUE(
        same(kSingle.value(fetch_texel({.type = F16, .route = Route::Texture}, code)), kHalf.value(code)))
        << code;
  }
  for (const Type type : {I8, U8, I16, U16, I32, U32, F32}) {
    EXPECT_EQ(fetch_texel({.type = type, .route = Route::Texture}, mask_of(type)), mask_of(type));
  }
}

TEST(ValueText, FloatsReadBackAndMpfrReadsThemAlike) {
  for (const Layout& layout : kLayouts) {
    const Column codes = layout.codes();
    for (std::size_t i = 0; i < codes.size(); i += size_of(layout.type) == 1 ? 1 : 7) {
      const std::string text = to_decimal(layout.type, codes[i]);
      const double right =
          layout.round([&](mpfr_ptr to) { return mpfr_strtofr(to, text.c_str(), nullptr, 10, MPFR_RNDN); });
      ASSERT_TRUE(same(layout.value(codes[i]), right)) << name_of(layout.type) << ' ' << text;
      ASSERT_TRUE(same_value(layout.type, parse_value(layout.type, text), codes[i])) << text;
      ASSERT_EQ(parse_value(layout.type, to_hex(layout.type, codes[i])), codes[i]);
    }
  }
}

TEST(ValueText, SinglesAreWholeOrTakeTheFewestDigits) {
  for (const Bits code : kSingle.codes()) {
    const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(code));
    if (!std::isfinite(value)) continue;
    const bool is_whole = value == std::trunc(value) && std::fabs(value) < 1e16;
    ASSERT_EQ(std::stod(to_decimal(F32, code)), is_whole ? value : std::stod(fmt::format("{}", value)))
        << to_hex(F32, code);
  }
}

TEST(ValueText, DecimalsRoundOnce) {
  // Each is nearer to a tie than a double can tell.
  EXPECT_EQ(parse_value(F32, "1.00000005960464477539062500000001"), 0x3f800001U);
  EXPECT_EQ(parse_value(F32, "1.000000059604644775390625"), 0x3f800000U);
  EXPECT_EQ(parse_value(F16, "2.98023223876953125000000001e-8"), 1U);
  EXPECT_EQ(parse_value(F16, "2.98023223876953125e-8"), 0U);
  EXPECT_EQ(parse_value(F16, "65519.99999999999999999999"), 0x7bffU);
  EXPECT_EQ(parse_value(F64, "2.4703282292062328e-324"), 1U);
  EXPECT_EQ(parse_value(F64, "2.4703282292062327e-324"), 0U);
}

}  // namespace
}  // namespace lockstep
