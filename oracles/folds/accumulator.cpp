#include "oracles/folds/accumulator.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "oracles/expressions/marks.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

constexpr auto kNames = std::to_array<std::string_view>(
    {"add", "sub", "mul", "min", "max", "argmin", "argmax", "and", "or", "xor", "compose"});

// A finite value other than zero is an odd number times 2 to this power.
int lowest_bit_of(double value) {
  int exponent = 0;
  const auto digits = static_cast<std::uint64_t>(std::ldexp(std::frexp(std::fabs(value), &exponent), 53));
  return exponent - 53 + std::countr_zero(digits);
}

int precision_of(Type type) { return static_cast<int>(fraction_bits_of(type)) + 1; }
int lowest_normal_exponent(Type type) { return format_of(type).lowest_exponent + precision_of(type) - 1; }

bool is_less(Type type, Bits a, Bits b) {
  if (!is_float(type)) return (a ^ smallest_of(type)) < (b ^ smallest_of(type));
  return decode(type, a) < decode(type, b);
}

}  // namespace

Accumulator::Accumulator(std::string_view combines, Type type)
    : kind_(static_cast<Kind>(std::ranges::find(kNames, combines) - kNames.begin())), type_(type) {
  if (kind_ == Kind::Add && type == Type::Bool) kind_ = Kind::Or;
  if (kind_ == Kind::And) bits_ = mask_of(type);
  if (kind_ == Kind::Compose) bits_ = Bits{1} << (width_of(type) / 2);
  if (kind_ != Kind::Mul) return;
  bits_ = 1;
  whole_up_ = 1;
  plain_ = up_ = down_ = 1;
}

void Accumulator::add(Bits value) {
  marks_ |= mark::of_value(type_, value, true);
  if (kind_ >= Kind::Min && kind_ <= Kind::ArgMax) {
    compare(value);
  } else if (!is_float(type_)) {
    add_integer(value);
  } else if (kind_ == Kind::Mul) {
    add_factor(decode(type_, value));
  } else {
    add_term(kind_ == Kind::Sub && count_ != 0 ? -decode(type_, value) : decode(type_, value));
  }
  ++count_;
}

void Accumulator::add_integer(Bits value) {
  const unsigned half = width_of(type_) / 2;
  const bool takes_away = kind_ == Kind::Sub && count_ != 0;
  switch (kind_) {
    case Kind::And: bits_ &= value; break;
    case Kind::Or: bits_ |= value; break;
    case Kind::Xor: bits_ ^= value; break;
    case Kind::Compose:
      bits_ = ((bits_ >> half) * (value >> half) << half) |
              (((bits_ * (value >> half)) + value) & low_bits(half));
      break;
    case Kind::Mul:
      bits_ *= value;
      if (value != 0 && whole_up_ <= mask_of(type_)) whole_up_ *= magnitude_of(type_, value);
      break;
    default:
      bits_ += takes_away ? Bits{0} - value : value;
      (is_negative(type_, value) != takes_away ? whole_down_ : whole_up_) += magnitude_of(type_, value);
  }
  bits_ &= mask_of(type_);
}

void Accumulator::add_term(double value) {
  if (value == 0) {
    ++(std::signbit(value) ? negative_zeros_ : positive_zeros_);
  } else if (std::isfinite(value)) {
    (value > 0 ? up_ : down_) += std::fabs(value);
    lowest_bit_ = std::min(lowest_bit_, lowest_bit_of(value));
  } else {
    plain_ += value;
  }
}

void Accumulator::add_factor(double value) {
  plain_ *= value;
  if (value == 0 || !std::isfinite(value)) return;
  (std::fabs(value) > 1 ? up_ : down_) *= std::fabs(value);
  odd_part_ *= std::ldexp(std::fabs(value), -lowest_bit_of(value));
}

// The first NaN wins, and else the first of the best.
void Accumulator::compare(Bits value) {
  const bool seeks_least = kind_ == Kind::Min || kind_ == Kind::ArgMin;
  const bool nan = is_float(type_) && is_nan(type_, value);
  const bool has_seen_nan = (conditions_ & condition::kNanOperand) != 0;
  if (is_float(type_) && is_zero(type_, value)) ++(value == 0 ? positive_zeros_ : negative_zeros_);
  conditions_ |= when(nan, condition::kNanOperand);
  if (count_ == 0 || (!has_seen_nan &&
                      (nan || (seeks_least ? is_less(type_, value, bits_) : is_less(type_, bits_, value))))) {
    bits_ = value;
    place_ = count_;
  }
}

Accumulator::Total Accumulator::float_sum() const {
  Total sum{.marks = marks_, .is_of_negative_zeros = count_ != 0 && negative_zeros_ == count_};
  const double reach = std::max(up_, down_);
  const bool exact = reach <= decode(type_, format_of(type_).largest) &&
                     (reach == 0 || reach < std::ldexp(1.0, lowest_bit_ + precision_of(type_)));
  if (!exact) sum.marks |= mark::kOrderMatters;
  if (lowest_bit_ < lowest_normal_exponent(type_)) sum.marks |= mark::kSubnormal;
  sum.bits = round_to(type_, sum.is_of_negative_zeros ? -0.0 : plain_ + (up_ - down_));
  return sum;
}

Accumulator::Total Accumulator::float_product() const {
  const bool exact = odd_part_ < std::ldexp(1.0, precision_of(type_)) &&
                     up_ <= decode(type_, format_of(type_).largest) &&
                     down_ >= std::ldexp(1.0, lowest_normal_exponent(type_));
  return {.bits = round_to(type_, plain_),
          .marks = static_cast<Marks>(marks_ | (exact ? 0 : mark::kOrderMatters))};
}

Accumulator::Total Accumulator::total() const {
  Total total{bits_, conditions_, marks_};
  if (kind_ >= Kind::Min && kind_ <= Kind::ArgMax) {
    if (count_ == 0) total.marks |= mark::kUndefined;
    if (kind_ >= Kind::ArgMin) {
      total.bits = place_;
    } else if (negative_zeros_ != 0 && positive_zeros_ != 0 && is_zero(type_, bits_)) {
      total.bits = kind_ == Kind::Min ? format_of(type_).sign : 0;
      total.conditions |= condition::kOppositeZeros;
    }
    return total;
  }
  if (is_float(type_)) return kind_ == Kind::Mul ? float_product() : float_sum();
  const bool is_signed = is_signed_integer(type_);
  if (whole_up_ > largest_of(type_) || whole_down_ > (is_signed ? largest_of(type_) : whole_up_)) {
    total.conditions |= condition::kWrapped | when(is_signed, condition::kSignedOverflow);
    total.marks |= mark::kOverflow;
  }
  return total;
}

}  // namespace lockstep
