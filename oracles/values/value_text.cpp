#include "oracles/values/value_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>

#include <mpfr.h>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "oracles/floats/format.hpp"
#include "program/type_spelling.hpp"

namespace lockstep {
namespace {

// A whole std::uint64_t: enough for a double, a rounding bit and a sticky bit.
constexpr mpfr_prec_t kPrecision = 64;

struct Base {
  std::string_view prefix;
  std::string_view digits;
  int base;
};

constexpr std::array<Base, 3> kBases{{{"0x", kHexDigits, 16}, {"0o", "01234567", 8}, {"0b", "01", 2}}};

struct Real {
  mpfr_t value;

  Real() { mpfr_init2(value, kPrecision); }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value); }
};

// A value's text in lower case, and its sign apart.
struct Spelling {
  bool negative = false;
  bool has_sign = false;
  std::string rest;

  explicit Spelling(std::string_view text)
      : negative(text.starts_with('-')),
        has_sign(negative || text.starts_with('+')),
        rest(lower_case(text.substr(has_sign ? 1 : 0))) {}

  [[nodiscard]] bool is_hex() const { return rest.starts_with("0x"); }
};

Error refusal(std::string_view text, std::string_view cause) {
  return Error("'{}' {}", shortened(text), cause);
}

Error out_of_range(Type type, std::string_view text) {
  if (is_float(type)) return refusal(text, fmt::format("is out of range for {}", name_of(type)));
  return refusal(text, fmt::format("is out of range for {}, which holds {} to {}", name_of(type),
                                   to_decimal(type, smallest_of(type)), to_decimal(type, largest_of(type))));
}

std::optional<Bits> at_most(Bits limit, std::string_view digits, int base) {
  Bits value = 0;
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (result.ec != std::errc() || value > limit) return std::nullopt;
  return value;
}

// Truncates and keeps a sticky bit, so that round_to does the only rounding. Empty if it is no number.
std::optional<Bits> rounded_once(Type type, const Spelling& number) {
  if (number.rest.find_first_of(".0123456789") != 0 || number.rest.find('@') != std::string::npos) {
    return std::nullopt;
  }
  Real real;
  char* end = nullptr;
  const bool inexact =
      mpfr_strtofr(real.value, number.rest.c_str(), &end, number.is_hex() ? 16 : 10, MPFR_RNDZ) != 0;
  if (end != number.rest.c_str() + number.rest.size()) return std::nullopt;
  if (mpfr_zero_p(real.value) != 0) return round_to(type, number.negative, 0, 0);
  const mpfr_exp_t exponent = mpfr_get_exp(real.value) - kPrecision;
  mpfr_set_exp(real.value, kPrecision);
  return round_to(type, number.negative, mpfr_get_ui(real.value, MPFR_RNDZ) | (inexact ? 1U : 0U),
                  static_cast<int>(std::clamp<mpfr_exp_t>(exponent, -10000, 10000)));
}

Bits parse_float(Type type, const Spelling& number, std::string_view text) {
  const double sign = number.negative ? -1 : 1;
  if (number.rest == "nan") return round_to(type, std::copysign(std::nan(""), sign));
  if (number.rest == "inf" || number.rest == "infinity") {
    const Bits bits = round_to(type, sign * HUGE_VAL);
    if (!is_infinite(type, bits)) throw out_of_range(type, text);
    return bits;
  }
  const std::optional<Bits> bits = rounded_once(type, number);
  if (!bits) throw refusal(text, "is not a number");
  if (is_infinite(type, *bits) || is_nan(type, *bits)) throw out_of_range(type, text);
  return *bits;
}

Bits parse_integer(Type type, const Spelling& number, std::string_view text) {
  if (type == Type::Bool && !number.has_sign && (number.rest == "true" || number.rest == "false")) {
    return number.rest == "true" ? 1 : 0;
  }
  if (!is_made_of(number.rest, kDigits)) {
    throw refusal(text, type == Type::Bool ? "is neither true nor false"
                                           : fmt::format("is not an integer, as {} needs", name_of(type)));
  }
  const Bits end = number.negative ? smallest_of(type) : largest_of(type);
  const std::optional<Bits> size = at_most(magnitude_of(type, end), number.rest, 10);
  if (!size) throw out_of_range(type, text);
  return (number.negative ? Bits{0} - *size : *size) & mask_of(type);
}

// The double nearest to the shortest decimal that reads back as the same f32. A narrower type's own shortest
// would mislead: f8e4m3's 448 reads back from 450.
double as_single(double value) {
  return std::strtod(fmt::format("{}", static_cast<float>(value)).c_str(), nullptr);
}

// Less what a language adds to a value: a module, as in np.nan, and underscores, as in 1_000 and np.True_.
std::string undecorated(std::string_view text) {
  std::string plain(text);
  const std::size_t start = is_one_of(plain[0], "+-") ? 1 : 0;
  for (const std::string_view module : {"np.", "numpy.", "jnp.", "math.", "torch."}) {
    if (text.substr(start).starts_with(module) && text.find_first_of(kDigits) == std::string_view::npos)
      plain.erase(start, module.size());
  }
  if (plain == "True_" || plain == "False_") plain.pop_back();
  std::string kept;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const bool groups_digits = plain[i] == '_' && i > 0 && is_one_of(plain[i - 1], kHexDigits) &&
                               is_one_of(plain[i + 1], kHexDigits);
    if (!groups_digits) kept += plain[i];
  }
  return kept;
}

// C's 0.1f is an f32, whatever it then initialises.
Bits parse_single(Type type, std::string_view digits, std::string_view text) {
  const Bits bits = parse_value(type, digits);
  if (bits != round_to(type, decode(Type::F32, parse_value(Type::F32, digits))))
    throw refusal(text, fmt::format("is an f32, and would be another {} without its suffix", name_of(type)));
  return bits;
}

}  // namespace

std::string to_decimal(Type type, Bits bits) {
  if (!is_float(type))
    return fmt::format("{}{}", is_negative(type, bits) ? "-" : "", magnitude_of(type, bits));
  if (is_nan(type, bits)) return "nan";
  const double value = decode(type, bits);
  // Most readers take "-0" for an integer, and lose its sign.
  if (is_zero(type, bits)) return std::signbit(value) ? "-0.0" : "0";
  // Beyond this, the exponent shows that digits are left out.
  constexpr double kScientific = 1e16;
  const bool is_whole = value == std::trunc(value) && std::fabs(value) < kScientific;
  return fmt::format("{}", type == Type::F64 || is_whole ? value : as_single(value));
}

std::string to_hex(Type type, Bits bits) { return fmt::format("0x{:0{}x}", bits, 2 * size_of(type)); }

Bits parse_value(Type type, std::string_view text) {
  const Spelling number(text);
  for (const auto& [prefix, digits, base] : kBases) {
    if (!number.rest.starts_with(prefix) || !is_made_of(number.rest.substr(2), digits)) continue;
    if (number.has_sign) throw refusal(text, fmt::format("has a sign, but {} gives the bits", prefix));
    const std::optional<Bits> bits = at_most(mask_of(type), number.rest.substr(2), base);
    if (!bits) throw refusal(text, fmt::format("has more bits than {}", name_of(type)));
    return *bits;
  }
  return is_float(type) ? parse_float(type, number, text) : parse_integer(type, number, text);
}

std::optional<Type> type_named_by(std::string_view value) {
  if (value.starts_with('-')) value.remove_prefix(1);
  if (value == "NaN32" || value == "Inf32") return Type::F32;
  if (value == "NaN16" || value == "Inf16") return Type::F16;
  const std::size_t mark = value.find('f');
  if (mark == std::string_view::npos || !is_made_of(value.substr(0, mark), "0123456789."))
    return std::nullopt;
  return is_made_of(value.substr(mark + 1), "0123456789+-") ? std::optional(Type::F32) : std::nullopt;
}

Bits parse_pasted_value(Type type, std::string_view text) {
  if (is_float(type) && text == kZeroOfEitherSign) return 0;
  if (text == "NA" || text == "NA_real_" || text == "NA_integer_") {
    if (is_float(type)) return parse_value(type, "nan");
    throw refusal(text, "is R's missing value; if the bits of an R integer are meant, write -2147483648");
  }
  if (const std::optional<Type> own = type_named_by(text)) {
    const bool is_special = text.find_first_of("IN") != std::string_view::npos;
    return parse_value(agreed_type(own, type), is_special ? std::string(text.substr(0, text.size() - 2))
                                                          : replace_all(std::string(text), "f", "e"));
  }
  std::string plain = undecorated(text);
  const Spelling number(plain);
  const std::string_view rest = number.rest;
  const bool is_fraction = rest.find_first_of(number.is_hex() ? "p" : ".e") != std::string_view::npos;
  if (is_float(type) && is_fraction && rest.ends_with('f'))
    return parse_single(type, plain.substr(0, plain.size() - 1), text);

  const std::string_view digits = rest.substr(0, rest.find_last_not_of("ul") + 1);
  const std::string_view suffix = rest.substr(digits.size());
  const bool is_decimal = is_made_of(digits, kDigits);
  if (is_decimal && digits.size() > 1 && digits[0] == '0')
    throw refusal(text, "starts with 0, and so could be decimal, octal or hex");
  if ((is_decimal || number.is_hex()) && suffix.size() <= 3) {
    if (number.negative && suffix.find('u') != std::string_view::npos)
      throw refusal(text, "is both negative and unsigned");
    plain.erase(plain.size() - suffix.size());
  }
  return parse_value(type, plain);
}

}  // namespace lockstep
