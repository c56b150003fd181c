// What happens to right values on their way into a report.

#include <fmt/core.h>

#include "base/error.hpp"
#include "oracles/causes/inquiry.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/value_text.hpp"

namespace lockstep::causes {
namespace {

// From PyTorch's default, to one less than any f64 needs.
constexpr int kFewestDigits = 4;
constexpr int kMostDigits = 16;

// A zero in place of a small number is far more often a kernel's doing.
Fit fits_as_printed(const Value& value, int digits, bool after_the_point) {
  if (!is_float(value.type) || is_nan(value.type, value.right)) return fit_if(!value.is_wrong);
  if (value.is_wrong && decode(value.type, value.bits) == 0) return Fit::No;
  const double right = decode(value.type, value.right);
  const std::string text =
      after_the_point ? fmt::format("{:.{}f}", right, digits) : fmt::format("{:.{}e}", right, digits - 1);
  try {
    return fit_if(parse_value(value.type, text) == value.bits);
  } catch (const Error&) {
    return Fit::No;  // It was rounded up past the largest.
  }
}

}  // namespace

void propose_printing(Inquiry& inquiry) {
  if (!inquiry.observation().is_reported || !is_float(inquiry.first_wrong()->type)) return;
  for (int digits = kFewestDigits; digits <= kMostDigits; ++digits) {
    for (const bool after_the_point : {true, false}) {
      inquiry.propose_each(
          {"printed-short", fmt::format("each has {} {}", digits, after_the_point ? "decimals" : "digits")},
          [&](const Value& value) { return fits_as_printed(value, digits, after_the_point); });
    }
  }
}

}  // namespace lockstep::causes
