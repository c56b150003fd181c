#include "oracles/floats/format.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace lockstep {
namespace {

constexpr Format ieee(unsigned width, unsigned fraction_bits) {
  const unsigned exponent_bits = width - 1 - fraction_bits;
  const Bits infinity = low_bits(exponent_bits) << fraction_bits;
  return {fraction_bits, 2 - (1 << (exponent_bits - 1)) - static_cast<int>(fraction_bits),
          Bits{1} << (width - 1), infinity - 1, infinity | (Bits{1} << (fraction_bits - 1))};
}

Bits unsigned_part(Type type, Bits bits) { return bits & (format_of(type).sign - 1); }

Bits change_format(Type from, Bits bits, Type to, Rounding mode = Rounding::Nearest) {
  const Format& source = format_of(from);
  const Format& target = format_of(to);
  const bool negative = (bits & source.sign) != 0;
  const Bits code = unsigned_part(from, bits);
  if (code > source.largest) {
    return (negative ? target.sign : 0) | (is_nan(from, bits) ? target.nan : target.largest + 1);
  }
  if (to == Type::F64 && code >> source.fraction_bits != 0) {  // A normal number only moves its fields.
    const unsigned gained = target.fraction_bits - source.fraction_bits;
    const Bits rebias = static_cast<Bits>(source.lowest_exponent - target.lowest_exponent) - gained;
    return (negative ? target.sign : 0) | ((code << gained) + (rebias << target.fraction_bits));
  }
  const Bits binade = std::max<Bits>(code >> source.fraction_bits, 1) - 1;
  return round_to(to, negative, code - (binade << source.fraction_bits),
                  source.lowest_exponent + static_cast<int>(binade), mode);
}

}  // namespace

const Format& format_of(Type type) {
  static constexpr std::array kFormats{
      ieee(16, 10), ieee(16, 7), ieee(32, 23), ieee(64, 52), Format{3, -9, 0x80, 0x7e, 0x7f}, ieee(8, 2)};
  if (!is_float(type)) throw std::logic_error("not a floating-point type");
  return kFormats[static_cast<std::size_t>(type) - static_cast<std::size_t>(Type::F16)];
}

double decode(Type type, Bits bits) { return std::bit_cast<double>(change_format(type, bits, Type::F64)); }

Bits round_to(Type type, double value, Rounding mode) {
  return change_format(Type::F64, std::bit_cast<Bits>(value), type, mode);
}

Bits round_to(Type type, bool negative, std::uint64_t significand, int exponent, Rounding mode) {
  const Format& format = format_of(type);
  const Bits sign = negative ? format.sign : 0;
  if (significand == 0) return sign;

  // `last` is the weight of the last bit kept.
  const int top = exponent + static_cast<int>(std::bit_width(significand)) - 1;
  const int last = std::max(top - static_cast<int>(format.fraction_bits), format.lowest_exponent);
  Bits kept = 0;
  if (last <= exponent) {
    kept = significand << static_cast<unsigned>(exponent - last);
  } else {
    const auto dropped = static_cast<unsigned>(last - exponent);
    kept = dropped >= 64 ? 0 : significand >> dropped;
    const Bits rest = significand & low_bits(dropped);
    const Bits half = Bits{1} << (std::min(dropped, 64U) - 1);
    const bool nearer_above = dropped <= 64 && (rest > half || (rest == half && kept % 2 != 0));
    if (mode == Rounding::Nearest ? nearer_above : rest != 0 && rounds_away(mode, negative)) ++kept;
  }

  // The leading bit, and a carry out of it, add themselves to the exponent field.
  const Bits most = format.largest + (mode == Rounding::Nearest || rounds_away(mode, negative) ? 1 : 0);
  const auto binade = static_cast<Bits>(last - format.lowest_exponent);
  if (binade > format.largest >> format.fraction_bits) return sign | most;
  return sign | std::min((binade << format.fraction_bits) + kept, most);
}

double ulp_of(Type type, Bits bits) {
  const Format& format = format_of(type);
  const Bits field = std::min(unsigned_part(type, bits), format.largest) >> format.fraction_bits;
  const int exponent = format.lowest_exponent + static_cast<int>(std::max<Bits>(field, 1)) - 1;
  return std::bit_cast<double>(round_to(Type::F64, false, 1, exponent));
}

bool is_nan(Type type, Bits bits) {
  return unsigned_part(type, bits) > format_of(type).largest && !is_infinite(type, bits);
}

bool is_infinite(Type type, Bits bits) {
  return type != Type::F8E4M3 && unsigned_part(type, bits) == format_of(type).largest + 1;
}

bool is_zero(Type type, Bits bits) { return unsigned_part(type, bits) == 0; }

bool is_subnormal(Type type, Bits bits) {
  return !is_zero(type, bits) && unsigned_part(type, bits) >> format_of(type).fraction_bits == 0;
}

}  // namespace lockstep
