#include "oracles/values/value_range.hpp"

#include <algorithm>

#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

Bits rank_of(Type type, Bits bits) {
  if (!is_float(type)) return bits ^ smallest_of(type);
  const Bits sign = format_of(type).sign;
  return (bits & sign) != 0 ? ~bits & mask_of(type) : bits | sign;
}

}  // namespace

ValueRange ValueRange::of(Type type, Bits bits) {
  if (is_float(type) && is_nan(type, bits)) return {.type = type, .has_nan = true};
  return {type, rank_of(type, bits), rank_of(type, bits)};
}

ValueRange ValueRange::all(Type type) {
  if (!is_float(type)) return {type, 0, mask_of(type)};
  const Format& format = format_of(type);
  const Bits end = format.largest + (is_infinite(type, format.largest + 1) ? 1 : 0);
  return {type, rank_of(type, end | format.sign), rank_of(type, end), true};
}

ValueRange ValueRange::between(Type type, Bits a, Bits b) {
  ValueRange range = of(type, a);
  range.add(b);
  return range;
}

ValueRange ValueRange::around_zero(Type type) {
  if (is_float(type)) return between(type, 0, format_of(type).sign);
  return between(type, 0, is_signed_integer(type) ? mask_of(type) : 0);
}

Bits ValueRange::bits_at(Bits rank) const {
  if (!is_float(type)) return rank ^ smallest_of(type);
  const Bits sign = format_of(type).sign;
  return (rank & sign) != 0 ? rank ^ sign : ~rank & mask_of(type);
}

Bits ValueRange::low() const { return has_numbers() ? bits_at(first) : format_of(type).nan; }
Bits ValueRange::high() const { return has_numbers() ? bits_at(last) : format_of(type).nan; }

double ValueRange::least() const { return decode(type, low()); }
double ValueRange::most() const { return decode(type, high()); }

bool ValueRange::meets(const ValueRange& other) const {
  return (has_nan && other.has_nan) || within(other).has_numbers();
}

Bits ValueRange::nearest(Bits bits) const {
  return has_numbers() ? bits_at(std::clamp(rank_of(type, bits), first, last)) : low();
}

ValueRange ValueRange::within(const ValueRange& other) const {
  return {type, std::max(first, other.first), std::min(last, other.last)};
}

void ValueRange::add(const ValueRange& other) {
  has_nan |= other.has_nan;
  if (!other.has_numbers()) return;
  const bool had_numbers = has_numbers();
  first = had_numbers ? std::min(first, other.first) : other.first;
  last = had_numbers ? std::max(last, other.last) : other.last;
}

void ValueRange::widen(Bits steps) {
  if (!has_numbers()) return;
  const ValueRange whole = all(type);
  first -= std::min(steps, first - whole.first);
  last += std::min(steps, whole.last - last);
}

}  // namespace lockstep
