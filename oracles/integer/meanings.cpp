#include "oracles/integer/meanings.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

// Each meaning is worked out on the numbers themselves, in a type that holds them all, and only then fitted
// to the result's type. Kernels work within the type, so the two share no formula.
namespace lockstep {
namespace {

using namespace condition;
using Exact = __int128_t;
using Unsigned = __uint128_t;

// One element's operands, and the range of its result.
struct Operands {
  Exact a, b, c;
  unsigned width;
  Bits mask;
  Exact lowest, highest;

  [[nodiscard]] Bits bits() const { return static_cast<Bits>(a) & mask; }
  [[nodiscard]] bool fits(Exact x) const { return x >= lowest && x <= highest; }

  [[nodiscard]] Answer wrap(Exact x, Conditions met = 0) const {
    return {static_cast<Bits>(x) & mask, static_cast<Conditions>(met | when(!fits(x), kWrapped))};
  }

  // For the plain operators, whose signed overflow many languages leave open.
  [[nodiscard]] Answer overflow(Exact x) const {
    return wrap(x, when(lowest < 0 && !fits(x), kSignedOverflow));
  }

  [[nodiscard]] Answer saturate(Exact x) const {
    return wrap(std::clamp(x, lowest, highest), when(!fits(x), kWrapped));
  }

  // For operations on the pattern of bits, in which nothing overflows.
  [[nodiscard]] Answer pattern(Unsigned x) const { return {static_cast<Bits>(x) & mask}; }
};

Exact absolute(Exact x) { return x < 0 ? -x : x; }

// Only u64 * u64 can pass 2^127. Such a product is replaced by one with the same low 64 bits that is as
// surely out of range.
Exact product(Exact a, Exact b) {
  Exact result = 0;
  return __builtin_mul_overflow(a, b, &result) ? (Exact{1} << 64U) + static_cast<Bits>(result) : result;
}

Answer high_half(const Operands& x) {
  return x.pattern(static_cast<Unsigned>(x.a) * static_cast<Unsigned>(x.b) >> x.width);
}

enum class Rounding : std::uint8_t { TowardZero, Down };
enum class Part : std::uint8_t { Quotient, Remainder };

Answer divide(const Operands& x, Rounding rounding, Part part) {
  if (x.b == 0) return {0, kDivisionByZero};
  const auto dividend = static_cast<Bits>(absolute(x.a));
  const auto divisor = static_cast<Bits>(absolute(x.b));
  Exact quotient = dividend / divisor;
  if ((x.a < 0) != (x.b < 0))
    quotient = -quotient - (rounding == Rounding::Down && dividend % divisor != 0 ? 1 : 0);
  return x.wrap(part == Part::Quotient ? quotient : x.a - (quotient * x.b),
                when(!x.fits(quotient), kQuotientOverflow));
}

// A negative exponent gives the reciprocal, truncated: 0 for all bases but 1 and -1.
Answer power(const Operands& x) {
  if (x.b < 0) {
    const Exact unit = x.b % 2 == 0 ? 1 : x.a;
    return x.wrap(absolute(x.a) == 1 ? unit : 0, kNegativeExponent);
  }
  const auto exponent = static_cast<Bits>(x.b);
  Bits wrapped = 1;
  for (auto bit = static_cast<unsigned>(std::bit_width(exponent)); bit-- > 0;) {
    wrapped *= wrapped * (((exponent >> bit) & 1U) != 0 ? static_cast<Bits>(x.a) : 1);
  }
  Exact exact = 1;
  for (Bits i = 0; i < exponent && absolute(x.a) > 1 && x.fits(exact); ++i) exact = product(exact, x.a);
  return {wrapped & x.mask, when(!x.fits(exact), kWrapped)};
}

Answer common_divisor(const Operands& x) {
  return x.wrap(std::gcd(static_cast<Bits>(absolute(x.a)), static_cast<Bits>(absolute(x.b))));
}

// c plus the products of a's and b's four bytes, which have the type's signedness.
Answer dot_bytes(const Operands& x) {
  const auto byte = [&](Exact word, unsigned i) {
    const Exact code = (word >> (8 * i)) & 0xff;
    return x.lowest < 0 && code > 127 ? code - 256 : code;
  };
  Exact sum = x.c;
  for (unsigned i = 0; i < 4; ++i) sum += byte(x.a, i) * byte(x.b, i);
  return x.wrap(sum);
}

// A count that is negative or not below the width shifts every bit out.
Answer shift(const Operands& x, bool left) {
  const Conditions met = when(x.b < 0, kNegativeShift) | when(x.b >= x.width, kShiftPastWidth) |
                         when(x.b >= std::max(x.width, 32U), kShiftPastPromotedWidth);
  const unsigned count = met != 0 ? x.width : static_cast<unsigned>(x.b);
  return x.wrap(left ? product(x.a, Exact{1} << count) : x.a >> count, met);
}

// Counts are taken modulo the width, so a negative one turns the other way.
Answer rotate_left(const Operands& x, Exact count) {
  const Unsigned twice = (Unsigned{x.bits()} << x.width) | x.bits();
  return x.pattern(twice >> (x.width - static_cast<unsigned>(count & (x.width - 1))));
}

Answer reverse(const Operands& x, unsigned group) {
  Bits reversed = 0;
  for (unsigned at = 0; at < x.width; at += group) {
    reversed = (reversed << group) | ((x.bits() >> at) & low_bits(group));
  }
  return {reversed};
}

Answer count(auto number) { return {static_cast<Bits>(number)}; }
Answer truth(bool holds) { return {holds ? 1U : 0U}; }

template <class Rule>
void apply_to_each(const Application& to) {
  const auto number = [](Type type, Bits bits) {
    return is_signed_integer(type) ? Exact{to_signed(type, bits)} : Exact{bits};
  };
  const Type type = to.type;
  Operands x{.width = width_of(to.result_type),
             .mask = mask_of(to.result_type),
             .lowest = number(to.result_type, smallest_of(to.result_type)),
             .highest = number(to.result_type, largest_of(to.result_type))};
  for (std::size_t i = 0; i < to.results.size(); ++i) {
    x.a = number(type, to.operands[0][i]);
    x.b = number(type, to.operands[1][i]);
    x.c = number(type, to.operands[2][i]);
    const Answer answer = Rule{}(x);
    to.results[i] = answer.bits;
    to.conditions[i] = answer.conditions;
  }
}

template <class Rule>
constexpr NamedMeaning means(std::string_view name, Rule /*rule*/) {
  return {name, apply_to_each<Rule>};
}

using X = const Operands&;
using enum Rounding;
using enum Part;

constexpr std::array kMeanings{
    means("add", [](X x) { return x.overflow(x.a + x.b); }),
    means("sub", [](X x) { return x.overflow(x.a - x.b); }),
    means("mul", [](X x) { return x.overflow(product(x.a, x.b)); }),
    means("neg", [](X x) { return x.overflow(-x.a); }),
    means("abs", [](X x) { return x.overflow(absolute(x.a)); }),
    means("sign", [](X x) { return x.wrap(std::clamp<Exact>(x.a, -1, 1)); }),
    means("add_wrap", [](X x) { return x.wrap(x.a + x.b); }),
    means("sub_wrap", [](X x) { return x.wrap(x.a - x.b); }),
    means("mul_wrap", [](X x) { return x.wrap(product(x.a, x.b)); }),
    means("add_sat", [](X x) { return x.saturate(x.a + x.b); }),
    means("sub_sat", [](X x) { return x.saturate(x.a - x.b); }),
    means("mul_sat", [](X x) { return x.saturate(product(x.a, x.b)); }),
    means("mul_hi", [](X x) { return high_half(x); }),
    means("abs_diff", [](X x) { return x.wrap(absolute(x.a - x.b)); }),
    means("avg_floor", [](X x) { return x.wrap((x.a + x.b) >> 1U); }),
    means("avg_ceil", [](X x) { return x.wrap((x.a + x.b + 1) >> 1U); }),
    means("div_trunc", [](X x) { return divide(x, TowardZero, Quotient); }),
    means("div_floor", [](X x) { return divide(x, Down, Quotient); }),
    means("rem_trunc", [](X x) { return divide(x, TowardZero, Remainder); }),
    means("mod_floor", [](X x) { return divide(x, Down, Remainder); }),
    means("pow", [](X x) { return power(x); }),
    means("gcd", [](X x) { return common_divisor(x); }),
    means("dot4", [](X x) { return dot_bytes(x); }),
    means("and", [](X x) { return x.wrap(x.a & x.b); }),
    means("or", [](X x) { return x.wrap(x.a | x.b); }),
    means("xor", [](X x) { return x.wrap(x.a ^ x.b); }),
    means("not", [](X x) { return x.pattern(x.mask - x.bits()); }),
    means("shl", [](X x) { return shift(x, true); }),
    means("shr", [](X x) { return shift(x, false); }),
    means("rotl", [](X x) { return rotate_left(x, x.b); }),
    means("rotr", [](X x) { return rotate_left(x, -x.b); }),
    means("popcount", [](X x) { return count(std::popcount(x.bits())); }),
    means("clz", [](X x) { return count(x.width - std::bit_width(x.bits())); }),
    means("ctz", [](X x) { return x.a == 0 ? count(x.width) : count(std::countr_zero(x.bits())); }),
    means("ffs", [](X x) { return count(x.a == 0 ? 0 : std::countr_zero(x.bits()) + 1); }),
    means("bitreverse", [](X x) { return reverse(x, 1); }),
    means("byteswap", [](X x) { return reverse(x, 8); }),
    means("eq", [](X x) { return truth(x.a == x.b); }),
    means("ne", [](X x) { return truth(x.a != x.b); }),
    means("lt", [](X x) { return truth(x.a < x.b); }),
    means("le", [](X x) { return truth(x.a <= x.b); }),
    means("gt", [](X x) { return truth(x.a > x.b); }),
    means("ge", [](X x) { return truth(x.a >= x.b); }),
    means("min", [](X x) { return x.wrap(std::min(x.a, x.b)); }),
    means("max", [](X x) { return x.wrap(std::max(x.a, x.b)); }),
    means("clip", [](X x) { return x.wrap(std::min(std::max(x.a, x.b), x.c)); }),
    means("select", [](X x) { return x.wrap(x.a != 0 ? x.b : x.c); }),
    means("cast", [](X x) { return x.width == 1 ? truth(x.a != 0) : x.wrap(x.a); }),
    means("cast_sat", [](X x) { return x.saturate(x.a); }),
};

}  // namespace

std::span<const NamedMeaning> integer_meanings() { return kMeanings; }

}  // namespace lockstep
