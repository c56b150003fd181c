#include "oracles/values/printed_digits.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <set>

#include <fmt/core.h>
#include <mpfr.h>

#include "base/letters.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

constexpr int kFarthestPlace = 400;
constexpr int kNumPyDecimals = 8;
constexpr int kDecimalsOfPrintf = 6;
constexpr int kDecimalsTyped = 2;  // people pad to this many by hand, as in 0.25, 0.50
constexpr int kDigitsOfR = 7;
constexpr int kDigitsOfJulia = 6;

// With this many long decimals, a list was not typed by hand.
constexpr std::size_t kManyValues = 4;
// A list is unlikely to be printed in full if it lacks this many digits in all.
constexpr int kManyDigits = 3;

// A finite decimal as it is spelled.
struct Decimal {
  int digits = 0;    // significant ones, so none for a zero
  int decimals = 0;  // after the point
  int place = 0;     // of the last
  bool has_point = false;
  bool is_scientific = false;
  bool ends_in_zero = false;

  [[nodiscard]] int place_after(int significant) const { return place + digits - significant; }
  [[nodiscard]] bool is_whole() const { return !is_scientific && decimals == 0; }
  [[nodiscard]] bool ends_in_point_zero() const { return decimals == 1 && ends_in_zero; }
};

std::optional<Decimal> decimal_in(std::string_view text) {
  if (text.find_first_of("+-") == 0) text.remove_prefix(1);
  const std::size_t end = std::min(text.find_first_of("eEf"), text.size());
  const std::string_view mantissa = text.substr(0, end);
  if (!is_made_of(mantissa, "0123456789.") || mantissa.size() > kFarthestPlace) return std::nullopt;
  const std::size_t point = mantissa.find('.');
  Decimal found{.has_point = point != std::string_view::npos,
                .is_scientific = end != text.size(),
                .ends_in_zero = mantissa.ends_with('0')};
  if (found.has_point) found.decimals = static_cast<int>(mantissa.size() - point - 1);
  for (const char c : mantissa) found.digits += c != '.' && (c != '0' || found.digits != 0) ? 1 : 0;
  if (found.is_scientific) {
    const std::string_view power = text.substr(end + (text.substr(end + 1).starts_with('+') ? 2 : 1));
    const auto result = std::from_chars(power.data(), power.data() + power.size(), found.place);
    if (result.ec != std::errc() || found.place < -kFarthestPlace || found.place > kFarthestPlace)
      return std::nullopt;
  }
  found.place -= found.decimals;
  return found;
}

// Counts in units of a power of ten.
class Unit {
 public:
  explicit Unit(int place) : is_small_(place < 0) {
    mpfr_inits2(kPrecision, power_, value_, static_cast<mpfr_ptr>(nullptr));
    mpfr_ui_pow_ui(power_, 10, static_cast<unsigned>(std::abs(place)), MPFR_RNDN);
  }
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;
  ~Unit() { mpfr_clears(power_, value_, static_cast<mpfr_ptr>(nullptr)); }

  std::uint64_t count_in(double size) {
    mpfr_set_d(value_, size, MPFR_RNDN);
    (is_small_ ? mpfr_mul : mpfr_div)(value_, value_, power_, MPFR_RNDN);
    return mpfr_get_ui(value_, MPFR_RNDN);
  }

  double size_of_halves(std::uint64_t halves, mpfr_rnd_t direction) {
    mpfr_set_ui_2exp(value_, halves, -1, MPFR_RNDN);
    (is_small_ ? mpfr_div : mpfr_mul)(value_, value_, power_, MPFR_RNDN);
    return mpfr_get_d(value_, direction);
  }

 private:
  static constexpr mpfr_prec_t kPrecision = 256;

  bool is_small_;
  mpfr_t power_;
  mpfr_t value_;
};

// A finite value of a list.
struct Entry {
  std::size_t at = 0;
  Bits bits = 0;
  Decimal spelled;
};

// What the spellings of a list have in common.
class List {
 public:
  List(Type type, std::vector<Entry> entries) : type_(type), entries_(std::move(entries)) {
    const Decimal& first = entries_[0].spelled;
    for (const auto& [at, bits, one] : entries_) {
      is_aligned_ &= one.decimals == first.decimals && one.is_scientific == first.is_scientific;
      is_scientific_ |= one.is_scientific;
      has_point_zero_ |= one.ends_in_point_zero() && !one.is_scientific;
      most_digits_ = std::max(most_digits_, one.digits);
      most_decimals_ = std::max(most_decimals_, one.decimals);
      finest_ = std::min(finest_, one.place);
    }
    is_aligned_ &= first.decimals >= 2;
  }

  [[nodiscard]] int decimals() const { return is_aligned_ ? entries_[0].spelled.decimals : 0; }

  // Gives each value's place to `put`.
  [[nodiscard]] Rounded read(Printer printer, const auto& put) const {
    const auto each = [&](Rounded rounded, const auto& place_of) {
      for (const Entry& entry : entries_) put(entry, place_of(entry.spelled));
      return rounded;
    };
    if (printer == Printer::Rounding) return each(Rounded::Surely, last_digit);
    if (printer == Printer::R) {
      // Many values with fewer digits than the usual were printed under another setting.
      const int digits = by_length() == Rounded::Surely ? std::min(most_digits_, kDigitsOfR) : kDigitsOfR;
      return each(Rounded::Surely, [&](const Decimal& one) { return place_of_r(one, digits); });
    }
    if (printer == Printer::JuliaMatrix) return each(Rounded::Surely, place_of_julia);
    const bool is_numpy = printer == Printer::NumPy && !has_point_zero_;
    if (is_aligned_ && (printer == Printer::PyTorch || is_padded()) && !(is_numpy && is_scientific_))
      return each(
          printer != Printer::PyTorch && decimals() == kDecimalsTyped ? Rounded::Likely : Rounded::Surely,
          last_digit);
    const Rounded rounded = by_length();
    if (is_numpy && !has_another_precision(rounded)) return each(Rounded::Surely, place_of_numpy);
    // An f32 has no use for the last of them in NumPy's scientific form.
    if (printer == Printer::PerhapsNumPy &&
        (decimals() == kNumPyDecimals || (is_scientific_ && decimals() == kNumPyDecimals - 1)))
      return each(std::max(rounded, Rounded::Perhaps), place_of_numpy);
    if (is_aligned_) return each(rounded, last_digit);
    if (rounded <= Rounded::No) return rounded;
    // Zeros were dropped, after rounding to a number either of digits or of decimals.
    return each(rounded, [&](const Decimal& one) {
      return one.digits == 0 ? kExact : std::max(one.place_after(most_digits_), finest_);
    });
  }

 private:
  static int last_digit(const Decimal& one) {
    return one.is_whole() || (one.is_scientific && one.digits == 0) ? kExact : one.place;
  }

  static int place_of_r(const Decimal& one, int digits) {
    return one.digits == 0 ? kEitherZero : std::min(one.place, one.place_after(digits));
  }

  static int place_of_julia(const Decimal& one) {
    const int digits = one.digits - (one.ends_in_point_zero() ? 1 : 0);
    return one.digits == 0 ? kExact : one.place_after(std::max(digits, kDigitsOfJulia));
  }

  static int place_of_numpy(const Decimal& one) {
    if (!one.has_point || (one.is_scientific && one.digits == 0)) return kExact;
    return one.place - std::max(kNumPyDecimals - one.decimals, 0);
  }

  // NumPy's own 8 decimals may end early by chance, but seldom by two digits or more.
  [[nodiscard]] bool has_another_precision(Rounded rounded) const {
    return rounded == Rounded::Surely ||
           (rounded == Rounded::Likely && most_decimals_ <= kNumPyDecimals - 2 &&
            most_digits_ <= full_digits() - 2);
  }

  [[nodiscard]] int full_digits() const { return type_ == Type::F32 ? 8 : 16; }

  // Whether some value has digits that it does not need, as 0.5000 has.
  [[nodiscard]] bool is_padded() const {
    return std::ranges::any_of(
        entries_, [&](const Entry& entry) { return entry.spelled.ends_in_zero || has_spare_digit(entry); });
  }

  [[nodiscard]] bool has_spare_digit(const Entry& entry) const {
    if (entry.spelled.digits < 2) return false;
    const std::string shorter = fmt::format("{:.{}e}", decode(type_, entry.bits), entry.spelled.digits - 2);
    return round_to(type_, std::strtod(shorter.c_str(), nullptr)) == entry.bits;
  }

  // A computed value seldom has a short decimal, and a person seldom types many long ones.
  [[nodiscard]] Rounded by_length() const {
    if (size_of(type_) < 4) return Rounded::No;
    const int full = full_digits();
    // As %.8g gives them, which is one digit too few for some.
    const auto is_filled = [&](const Entry& entry) {
      return entry.spelled.digits == full && !entry.spelled.ends_in_zero && has_spare_digit(entry);
    };
    if (most_digits_ == full && entries_.size() >= kManyValues && std::ranges::any_of(entries_, is_filled))
      return Rounded::Surely;
    std::set<Bits> seen;
    std::size_t inexact = 0;
    std::size_t lengthy = 0;
    int lacking = 0;
    for (const auto& [at, bits, one] : entries_) {
      if (one.digits >= full && !is_aligned_) return Rounded::InFull;
      if (one.digits >= full || is_binary_fraction(bits, one) || !seen.insert(bits).second) continue;
      ++inexact;
      const bool has_many_decimals =
          one.decimals >= 4 || (one.decimals == 3 && entries_.size() >= kManyValues);
      if (one.digits < 5 && (one.digits < 2 || !has_many_decimals)) continue;
      ++lengthy;
      lacking += full - one.digits;
    }
    if (most_digits_ >= full && lacking == std::ssize(seen)) return Rounded::InFull;
    if (lengthy == 0 || 2 * lengthy < inexact) return Rounded::No;
    if (lengthy >= kManyValues && lacking > static_cast<int>(kManyValues)) return Rounded::Surely;
    return lacking >= kManyDigits ? Rounded::Likely : Rounded::Perhaps;
  }

  // Whether the text is its value exactly, as 0.125 is.
  [[nodiscard]] bool is_binary_fraction(Bits bits, const Decimal& one) const {
    const double scaled = std::ldexp(decode(type_, bits), one.decimals);
    return !one.is_scientific && scaled == std::trunc(scaled);
  }

  Type type_;
  std::vector<Entry> entries_;
  bool is_aligned_ = true;  // all have the same number of decimals, and two at least
  bool is_scientific_ = false;
  bool has_point_zero_ = false;
  int most_digits_ = 0;
  int most_decimals_ = 0;
  int finest_ = INT32_MAX;
};

}  // namespace

ValueRange range_of(Type type, Bits bits, Place place) {
  ValueRange range = ValueRange::of(type, bits);
  if (place == kExact) return range;
  const Format& format = format_of(type);
  if (place == kEitherZero) range.add(bits ^ format.sign);
  if (place == kEitherZero || std::pow(10.0, place) < ulp_of(type, bits) / 2) return range;
  Unit unit(place);
  const std::uint64_t halves = 2 * unit.count_in(std::fabs(decode(type, bits)));
  const std::uint64_t below = std::max<std::uint64_t>(halves, 1) - 1;
  Bits least = round_to(type, unit.size_of_halves(below, MPFR_RNDU), Rounding::Up);
  const Bits most = round_to(type, unit.size_of_halves(halves + 1, MPFR_RNDD), Rounding::Down);
  // Julia rounds a value's shortest decimal, which may lie halfway where the value is just below.
  if (constexpr Bits kCoarse = 8; most >= least + kCoarse)
    least = round_to(type, unit.size_of_halves(below, MPFR_RNDN));
  if (least > most) return range;
  for (const Bits end : {least, most}) range.add(end | (bits & format.sign));
  return range;
}

std::string to_decimal(Type type, Bits bits, Place place) {
  if (place == kExact) return to_decimal(type, bits);
  if (place == kEitherZero) return std::string(kZeroOfEitherSign);
  const double value = decode(type, bits);
  const std::string digits = std::to_string(Unit(place).count_in(std::fabs(value)));
  const int power = place + static_cast<int>(digits.size()) - 1;
  if (place < 0 && (power >= -4 || value == 0)) return fmt::format("{:.{}f}", value, -place);
  return fmt::format("{}{}{}{}e{:+03}", value < 0 ? "-" : "", digits[0], digits.size() > 1 ? "." : "",
                     digits.substr(1), power);
}

Digits digits_of(Type type, std::span<const Bits> values, std::span<const std::string_view> texts,
                 Printer printer) {
  if (!is_float(type) || printer == Printer::Shortest) return {};
  Digits found{.places = Places(values.size(), kExact)};
  std::vector<Entry> entries;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (texts[at] == kZeroOfEitherSign) found.places[at] = kEitherZero;
    if (const std::optional<Decimal> spelled = decimal_in(texts[at]))
      entries.push_back({at, values[at], *spelled});
  }
  if (!entries.empty()) {
    const List list(type, std::move(entries));
    found.decimals = list.decimals();
    found.rounded = list.read(printer, [&](const Entry& entry, int place) {
      if (!range_of(type, entry.bits, static_cast<Place>(place)).is_single())
        found.places[entry.at] = static_cast<Place>(place);
    });
  }
  if (std::ranges::count(found.places, kEitherZero) != 0) found.rounded = Rounded::Surely;
  if (std::ranges::count(found.places, kExact) == std::ssize(values)) found.places.clear();
  return found;
}

// A result was printed, so a short one is suspect. An input may have been typed, unless other lists show that
// the reporter's printer rounds. A file's numbers are more often exact, as are all that Lockstep writes.
std::vector<Places> places_of(std::vector<Digits> lists, bool is_in_file) {
  const Digits& observed = lists.back();
  const auto has = [&](Rounded rounded) { return std::ranges::count(lists, rounded, &Digits::rounded) != 0; };
  const bool is_as_printf = observed.decimals == kDecimalsOfPrintf;
  const bool is_doubted = !has(Rounded::Surely) && (is_in_file || (has(Rounded::InFull) && !is_as_printf));
  const bool rounds = observed.rounded >= (is_doubted ? Rounded::Likely : Rounded::Perhaps);
  std::set<int> printed_decimals;
  for (const Digits& list : lists) {
    const bool is_like_the_result = list.decimals == kDecimalsTyped && observed.decimals == kDecimalsTyped;
    if (list.rounded >= (is_like_the_result ? Rounded::Likely : Rounded::Surely))
      printed_decimals.insert(list.decimals);
  }
  const bool are_alike = std::ranges::count(lists, observed.decimals, &Digits::decimals) == std::ssize(lists);
  if (!is_in_file && are_alike &&
      (is_as_printf || (observed.decimals > 2 && observed.decimals < kDecimalsOfPrintf && lists.size() > 2)))
    printed_decimals.insert(observed.decimals);
  printed_decimals.erase(0);
  std::vector<Places> all;
  for (Digits& list : lists) {
    const bool is_rounded = list.rounded >= (rounds ? Rounded::Perhaps : Rounded::Surely) ||
                            printed_decimals.contains(list.decimals);
    all.push_back(is_rounded ? std::move(list.places) : Places{});
  }
  return all;
}

}  // namespace lockstep
