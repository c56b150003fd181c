#include "oracles/causes/evidence.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep::causes {
namespace {

constexpr double kModerate = 8;
constexpr double kStrong = 16;
constexpr double kMostBitsOfAValue = 24;
constexpr double kBitsOfAPlainValue = 2;

// A model that picks the wrong elements out of so many different ones has shown enough.
constexpr std::size_t kManyElements = 200;
constexpr std::size_t kMostErrorsWeighed = 256;
constexpr std::size_t kMostSearched = 4096;

// Where a model leaves wrong values to chance, it must give this many others, and one for each this many.
constexpr std::uint64_t kFewestGiven = 3;

// For floats, in steps from one value to the next.
Bits distance_of(const Value& value) {
  if (!is_float(value.type))
    return magnitude_of(signed_type(size_of(value.type)),
                        (value.bits - value.right) & low_bits(8 * size_of(value.type)));
  const Bits sign = format_of(value.type).sign;
  const auto [low, high] = std::minmax({value.bits & (sign - 1), value.right & (sign - 1)});
  return ((value.bits ^ value.right) & sign) == 0 ? high - low : high + low;
}

Bits difference_of(const Value& value) {
  if (!is_float(value.type)) return (value.bits - value.right) & mask_of(value.type);
  return round_to(Type::F64, decode(value.type, value.bits) - decode(value.type, value.right));
}

bool is_negated(const Value& value) {
  return value.bits == (is_float(value.type) ? value.right ^ format_of(value.type).sign
                                             : (0 - value.right) & mask_of(value.type));
}

bool is_poison(const ModelFitter& fitter, const Value& value) {
  return !fitter.observation().poisons.empty() && value.bits == fitter.observation().poisons[value.output];
}

// Many mistakes pass an operand on, or another element's.
double bits_as_an_operand(const ModelFitter& fitter, const Value& value) {
  const Trial& seen = fitter.trial();
  double bits = kMostBitsOfAValue;
  for (std::size_t n = 0; n < seen.inputs.size(); ++n) {
    if (seen.program.inputs[n].type != value.type) continue;
    if (fitter.is_by_element() && fitter.stored(n, value.element, 0) == value.bits)
      return kBitsOfAPlainValue + 1;
    const Column& column = seen.inputs[n];
    if (column.size() <= kMostSearched && std::ranges::count(column, value.bits) != 0)
      bits = std::min(bits, kBitsOfAPlainValue + std::log2(static_cast<double>(column.size())));
  }
  return bits;
}

// The length of the shortest way to say a wrong value: by itself, or by its distance from the right one.
double bits_of(const ModelFitter& fitter, const Value& value) {
  const Type type = value.type;
  if (is_poison(fitter, value)) return std::min(8.0 * size_of(type), kMostBitsOfAValue);
  if (type == Type::Bool) return 1;
  if (is_negated(value)) return kBitsOfAPlainValue;
  double bits =
      std::min({length_of(type, value.bits), static_cast<double>(std::bit_width(distance_of(value)) + 1),
                (5.0 * std::popcount(value.bits ^ value.right)) + 1});
  if (fitter.observation().is_reported) bits = std::min(bits, bits_as_an_operand(fitter, value));
  // A model need only come within the margin.
  const double error = std::fabs(value.margin > 0 ? decode(type, value.bits) - decode(type, value.right) : 0);
  if (error > 0) bits = std::min(bits, std::log2(error / value.margin));
  return std::max(bits, kBitsOfAPlainValue);
}

double log2_of_choices(std::size_t count, std::size_t chosen) {
  double bits = 0;
  for (std::size_t k = 0; k < std::min({chosen, count - chosen, kMostErrorsWeighed}); ++k)
    bits += std::log2(static_cast<double>(count - k) / static_cast<double>(k + 1));
  return bits;
}

// Equal for values that have the same operands and result, and so tell nothing new.
Bits key_of(const ModelFitter& fitter, const Value& value) {
  if (!fitter.is_by_element()) return value.at;
  Bits key = random_bits(value.bits, value.right);
  for (std::size_t n = 0; n < fitter.program().inputs.size(); ++n) {
    for (unsigned c = 0; c < fitter.program().inputs[n].components; ++c)
      key = random_bits(key, fitter.stored(n, value.element, c));
  }
  return key;
}

// Equal for wrong values that count once. A scan repeats one error in all that follows.
std::pair<Bits, Bits> error_of(const ModelFitter& fitter, const Value& value) {
  if (fitter.is(kinds::scan) && !is_poison(fitter, value)) return {difference_of(value), 0};
  return {value.right, value.bits};
}

using Wrong = std::vector<Value>;

bool all_share(const Wrong& wrong, const std::function<Bits(const Value&)>& part) {
  return std::ranges::all_of(wrong, [&](const Value& value) {
    return value.type == wrong[0].type && part(value) == part(wrong[0]);
  });
}

std::string error_text(const Wrong& wrong) {
  const Type type = wrong[0].type;
  if (!all_share(wrong, [](const Value& value) { return value.bits <= mask_of(value.type); }) ||
      wrong[0].bits > mask_of(type))
    return "";
  if (std::ranges::all_of(wrong, is_negated)) return "only the sign is wrong";
  if (wrong.size() > 1 && all_share(wrong, [](const Value& value) { return value.bits; }))
    return "they are all " + to_decimal(type, wrong[0].bits);
  Bits flipped = 0;
  Bits farthest = 0;
  for (const Value& value : wrong) {
    flipped |= value.bits ^ value.right;
    farthest = std::max(farthest, distance_of(value));
  }
  if (std::has_single_bit(flipped)) return fmt::format("only bit {} differs", std::countr_zero(flipped));
  if (is_integer(type) && all_share(wrong, difference_of))
    return fmt::format("the error is {:+}", to_signed(type, difference_of(wrong[0])));
  if (farthest < 1U << 12U && size_of(type) > 1)
    return fmt::format("the error is at most {}{}", farthest, is_float(type) ? " ULP" : "");
  return 2 * static_cast<unsigned>(std::popcount(flipped)) <= width_of(type) && wrong.size() > 1
             ? "only the bits " + to_hex(type, flipped) + " differ"
             : "the error is large";
}

std::string place_text(const ModelFitter& fitter, const Wrong& wrong) {
  if (wrong.size() == fitter.values().size()) return "";
  if (fitter.program().outputs[wrong[0].output].components.size() > 1 &&
      all_share(wrong, [](const Value& value) { return value.component; }))
    return fmt::format("only component {} is wrong", wrong[0].component);
  if (fitter.program().outputs.size() > 1 &&
      all_share(wrong, [](const Value& value) { return value.output; }))
    return "only " + fitter.program().outputs[wrong[0].output].name + " is wrong";
  const auto [first, last] = std::ranges::minmax(wrong, {}, &Value::element);
  if (first.element == last.element) return fmt::format("it is at element {}", first.element);
  std::uint64_t period = 0;
  for (const Value& value : wrong) period = std::gcd(period, value.element - first.element);
  return fmt::format("they lie from element {} to {}{}", first.element, last.element,
                     period > 1 && wrong.size() > 2 ? fmt::format(", a multiple of {} apart", period) : "");
}

// Only what sets the wrong elements apart from some right ones.
std::string operand_text(const ModelFitter& fitter, const Wrong& wrong) {
  using Test = bool (*)(Type, Bits);
  constexpr auto kKinds = std::to_array<std::pair<std::string_view, Test>>({
      {"NaN", [](Type type, Bits bits) { return is_float(type) && is_nan(type, bits); }},
      {"infinite", [](Type type, Bits bits) { return is_float(type) && is_infinite(type, bits); }},
      {"subnormal", [](Type type, Bits bits) { return is_float(type) && is_subnormal(type, bits); }},
      {"zero", [](Type type, Bits bits) { return is_float(type) ? is_zero(type, bits) : bits == 0; }},
      {"negative",
       [](Type type, Bits bits) {
         return is_float(type) ? decode(type, bits) < 0 : is_negative(type, bits);
       }},
  });
  const std::vector<Input>& inputs = fitter.program().inputs;
  for (std::size_t n = 0; n < inputs.size() && fitter.is_by_element() && wrong.size() > 1; ++n) {
    for (const auto& [name, test] : kKinds) {
      const auto holds = [&, is = test](const Value& value) {
        return is(inputs[n].type, fitter.stored(n, value.element, 0));
      };
      if (std::ranges::all_of(wrong, holds) && !std::ranges::all_of(fitter.values(), holds))
        return fmt::format("{} is {} in each", inputs[n].name, name);
    }
  }
  return "";
}

}  // namespace

double length_of(Type type, Bits bits) {
  Bits length = std::bit_width(std::min(
      {magnitude_of(type, bits), mask_of(type) - bits, bits ^ largest_of(type), bits ^ smallest_of(type)}));
  if (is_float(type)) {
    const double real = std::fabs(decode(type, bits));
    const unsigned fraction = fraction_bits_of(type);
    length = real == 0 || real == 1 || !std::isfinite(real)
                 ? 0
                 : 4 + fraction - std::countr_zero(bits | (Bits{1} << fraction));
  }
  return std::clamp(static_cast<double>(length) + 1, kBitsOfAPlainValue, kMostBitsOfAValue);
}

void EvidenceScore::weigh(const ModelFitter& fitter, const Value& value, Claim claim) {
  if (errors_.size() == kMostErrorsWeighed || !errors_.insert(error_of(fitter, value)).second) return;
  if (is_reported_) {
    const bool is_new_value = values_.insert(value.bits).second;
    const bool is_new_error = distances_.insert(is_negated(value) ? 0 : distance_of(value)).second;
    if (!is_new_value || !is_new_error) {
      ++repeats_;
      return;
    }
  }
  bits_ += claim == Claim::Bounded ? kBitsOfAPlainValue : bits_of(fitter, value);
}

double EvidenceScore::repeats_bits() const { return std::log2(static_cast<double>(repeats_ + 1)); }

void EvidenceScore::add(const ModelFitter& fitter, const Finding& finding) {
  is_reported_ = fitter.observation().is_reported;
  cost_ = finding.proposal.cost;
  meets_its_condition_ |= finding.meets_its_condition;
  const Claim claim = finding.proposal.claim;
  const bool has_a_statement = !fitter.is_by_element();
  std::set<Bits> all;
  std::set<Bits> wrong;
  for (std::size_t i = 0; i < finding.fits.size(); ++i) {
    const Value& value = fitter.values()[i];
    if (value.is_wrong) ++(finding.fits[i] == Fit::Open ? open_ : given_);
    if (finding.fits[i] == Fit::Open ||
        (all.size() >= 16 * kManyElements && wrong.size() >= kMostErrorsWeighed))
      continue;
    const Bits key = key_of(fitter, value);
    all.insert(key);
    if (!value.is_wrong) continue;
    wrong.insert(key);
    weigh(fitter, value, claim);
  }
  // Whatever destroys its operands gives one value everywhere, and is right only by chance.
  if (is_reported_ && all_share(fitter.values(), [](const Value& value) { return value.bits; })) {
    repeats_ = 0;
    return;
  }
  if (claim != Claim::Exact || wrong.empty()) return;
  // A statement's wrong results tend to come in a run.
  bits_ += log2_of_choices(
      all.size(),
      has_a_statement ? std::min({wrong.size(), all.size() - wrong.size(), std::size_t{2}}) : wrong.size());
  is_singled_out_ |= !has_a_statement && all.size() >= kManyElements && wrong.size() < all.size();
}

bool EvidenceScore::is_strong() const {
  // A reporter chose the inputs, and one wrong value may have a cause that no model has.
  if (is_reported_) return bits() >= kStrong && values_.size() > 1;
  return bits() >= kStrong || is_singled_out_;
}

std::string EvidenceScore::strength() const {
  if (is_strong()) return "strong";
  return bits() >= kModerate ? "moderate" : "weak";
}

bool EvidenceScore::is_sound() const {
  return meets_its_condition_ &&
         (open_ == 0 || (bits_ >= kStrong && given_ >= kFewestGiven && open_ <= kFewestGiven * given_));
}

std::string pattern_of(const ModelFitter& fitter) {
  Wrong wrong = fitter.values();
  std::erase_if(wrong, [](const Value& value) { return !value.is_wrong; });
  const auto unwritten =
      std::ranges::count_if(wrong, [&](const Value& value) { return is_poison(fitter, value); });
  std::vector<std::string> parts{fmt::format("{} of {} {}", wrong.size(), fitter.values().size(),
                                             wrong.size() == 1 ? "is wrong" : "are wrong"),
                                 unwritten == 0 ? "" : fmt::format("{} as before the launch", unwritten),
                                 error_text(wrong), place_text(fitter, wrong), operand_text(fitter, wrong)};
  std::erase(parts, "");
  return join(parts, "; ");
}

}  // namespace lockstep::causes
