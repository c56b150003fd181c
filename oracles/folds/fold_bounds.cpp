#include "oracles/folds/fold_bounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "base/text.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

using Real = long double;

static_assert(std::numeric_limits<Real>::digits >= 64, "sums of 64-bit integers must be exact");

// The relative error of one of this file's own operations.
constexpr Real kOwnError = std::numeric_limits<Real>::epsilon();

// A bound that has not settled after so many rounds grows with itself, and says nothing.
constexpr int kMostRounds = 4;

Real number_of(Type type, Bits bits) {
  if (is_float(type)) return decode(type, bits);
  return is_signed_integer(type) ? static_cast<Real>(to_signed(type, bits)) : static_cast<Real>(bits);
}

Real largest_number(Type type) {
  return number_of(type, is_float(type) ? format_of(type).largest : largest_of(type));
}
Real smallest_normal(Type type) { return decode(type, Bits{1} << fraction_bits_of(type)); }

// Half an ULP of 1. A result that is first rounded to a type with twice the digits may be off by a little
// more.
Real unit_roundoff(Type type) {
  const Real unit = std::ldexp(Real{1}, -static_cast<int>(fraction_bits_of(type)) - 1);
  return unit * (1 + unit);
}

// The nearest value of a float type on one side.
Bits rounded(Type type, Real value, Rounding mode) {
  auto near = static_cast<double>(value);
  if (mode == Rounding::Up ? near < value : near > value)
    near = std::nextafter(near, mode == Rounding::Up ? HUGE_VAL : -HUGE_VAL);
  return round_to(type, near, mode);
}

}  // namespace

FoldBounds::FoldBounds(std::string_view combines, Type type, bool flushes)
    : combines_(combines), type_(type), flushes_(flushes && is_float(type)) {
  if (type == Type::Bool && is_among(combines, "add or")) combines_ = "max";
  if (type == Type::Bool && is_among(combines, "mul and")) combines_ = "min";
  if (combines_ == "mul") low_ = high_ = up_ = down_ = special_ = 1;
}

void FoldBounds::add(ValueRange range) {
  if (flushes_) {
    const Bits largest = low_bits(fraction_bits_of(type_));
    if (range.meets(ValueRange::between(type_, largest, largest | format_of(type_).sign)))
      range.add(ValueRange::around_zero(type_));
  }
  if (combines_ == "add" || combines_ == "sub") {
    add_term(range, combines_ == "sub" && count_ != 0);
  } else if (combines_ == "mul" && is_float(type_)) {
    add_factor(range);
  } else if (combines_ == "min" || combines_ == "max") {
    add_extreme(range);
  } else if (combines_.starts_with("arg")) {
    all_.push_back(range);
  } else {
    is_unknown_ = true;
  }
  ++count_;
}

void FoldBounds::add_term(const ValueRange& range, bool is_negated) {
  const Real low = is_negated ? -number_of(type_, range.high()) : number_of(type_, range.low());
  const Real high = is_negated ? -number_of(type_, range.low()) : number_of(type_, range.high());
  if (range.has_nan || !std::isfinite(low) || !std::isfinite(high)) {
    is_unknown_ |= !range.is_single();
    special_ += static_cast<double>(low);
    return;
  }
  low_ += low;
  high_ += high;
  up_ += std::max(high, Real{0});
  down_ -= std::min(low, Real{0});
  roundings_ += low != 0 || high != 0 ? 1 : 0;
}

void FoldBounds::add_factor(const ValueRange& range) {
  const double low = range.least();
  const double high = range.most();
  if (range.is_single() && (low == 0 || !std::isfinite(low))) {
    special_ *= low;
    return;
  }
  // Near a zero, a partial product may be subnormal.
  if (range.has_nan || !std::isfinite(high - low) || (low <= 0 && high >= 0)) {
    is_unknown_ = true;
    return;
  }
  const auto [small, large] = std::minmax({std::fabs(low), std::fabs(high)});
  special_ *= low < 0 ? -1 : 1;
  low_ *= small;
  high_ *= large;
  up_ *= std::max(large, 1.0);
  down_ *= std::min(small, 1.0);
  ++roundings_;
}

// A NaN wins.
void FoldBounds::add_extreme(const ValueRange& range) {
  if (count_ == 0 || !range.has_numbers()) {
    best_ = range;
    return;
  }
  best_.has_nan |= range.has_nan;
  if (!best_.has_numbers()) return;
  const auto better = [&](Bits a, Bits b) { return combines_ == "min" ? std::min(a, b) : std::max(a, b); };
  best_.first = better(best_.first, range.first);
  best_.last = better(best_.last, range.last);
}

// The result is a value of the type, so the ends move inward. Sums that cancel may give either zero.
std::vector<ValueRange> FoldBounds::between(Real low, Real high) const {
  ValueRange range =
      ValueRange::between(type_, rounded(type_, low, Rounding::Up), rounded(type_, high, Rounding::Down));
  if (low <= 0 && high >= 0) range.add(ValueRange::around_zero(type_));
  return {range};
}

// Each addition is off by at most half an ULP of the largest partial sum, which has errors of its own.
std::vector<ValueRange> FoldBounds::float_sum() const {
  const auto additions = static_cast<Real>(std::max<std::uint64_t>(roundings_, 1) - 1);
  const Real reach = std::max(up_, down_);
  const Real own_error = additions * kOwnError * reach;
  const Real share = unit_roundoff(type_) * std::ldexp(Real{1}, static_cast<int>(fraction_bits_of(type_)));
  Real error = 0;
  for (int round = 0; round < kMostRounds && reach + error + own_error <= largest_number(type_); ++round) {
    const Real ulp = ulp_of(type_, rounded(type_, reach + error + own_error, Rounding::Down));
    const Real next = additions * ((share * ulp) + (flushes_ ? smallest_normal(type_) : 0));
    if (next > error) {
      error = next;
    } else if (special_ != 0) {
      return {ValueRange::of(type_, round_to(type_, special_))};
    } else {
      return between(low_ - error - own_error, high_ + error + own_error);
    }
  }
  return {};
}

std::vector<ValueRange> FoldBounds::integer_sum() const {
  const bool is_signed = is_signed_integer(type_);
  if (up_ > largest_number(type_) || (is_signed ? down_ > largest_number(type_) : low_ < 0)) return {};
  const auto bits_of = [&](Real value) {
    return is_signed ? from_signed(type_, static_cast<std::int64_t>(value)) : static_cast<Bits>(value);
  };
  return {ValueRange::between(type_, bits_of(low_), bits_of(high_))};
}

// Each multiplication has a relative error, so long as no partial product overflows or is subnormal.
std::vector<ValueRange> FoldBounds::product() const {
  const auto products = static_cast<Real>(std::max<std::uint64_t>(roundings_, 1) - 1);
  const Real each = unit_roundoff(type_) + (4 * kOwnError);
  const Real more = std::exp(products * std::log1p(each));
  const Real less = std::exp(products * std::log1p(-each));
  if (!(up_ * more <= largest_number(type_)) || !(down_ * less >= smallest_normal(type_))) return {};
  if (std::fabs(special_) != 1) return {ValueRange::of(type_, round_to(type_, special_))};
  return special_ > 0 ? between(low_ * less, high_ * more) : between(-high_ * more, -low_ * less);
}

// An element can be the first of the best if, at its best, it beats all before it and ties all after it, each
// at its worst. The first NaN wins.
std::vector<ValueRange> FoldBounds::places_of_the_best() const {
  const auto place = [](std::uint64_t i) { return ValueRange::of(Type::I64, i); };
  if (const auto nan = std::ranges::find_if(all_, &ValueRange::has_nan); nan != all_.end())
    return nan->is_single() ? std::vector{place(static_cast<std::uint64_t>(nan - all_.begin()))}
                            : std::vector<ValueRange>();
  const bool seeks_least = combines_ == "argmin";
  const auto merit = [&](const ValueRange& range, bool at_best) {
    return (seeks_least ? -1 : 1) * number_of(type_, at_best == seeks_least ? range.low() : range.high());
  };
  Real assured = merit(all_[0], false);
  for (const ValueRange& range : all_) assured = std::max(assured, merit(range, false));
  std::vector<ValueRange> places;
  std::optional<Real> before;
  for (std::uint64_t i = 0; i < all_.size(); ++i) {
    if (merit(all_[i], true) >= assured && (!before || merit(all_[i], true) > *before))
      places.push_back(place(i));
    before = std::max(before.value_or(merit(all_[i], false)), merit(all_[i], false));
  }
  return places;
}

std::vector<ValueRange> FoldBounds::total() const {
  if (is_unknown_ || count_ == 0) return {};
  if (combines_ == "mul") return product();
  if (combines_.starts_with("arg")) return places_of_the_best();
  if (combines_ != "min" && combines_ != "max") return is_float(type_) ? float_sum() : integer_sum();
  // The two zeros are equal, so either may win.
  ValueRange best = best_;
  if (is_float(type_) && best.meets(ValueRange::around_zero(type_))) best.add(ValueRange::around_zero(type_));
  return {best};
}

}  // namespace lockstep
