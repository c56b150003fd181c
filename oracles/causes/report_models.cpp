// What is tried only for a report: how its values were printed, and claims too loose to make of a run.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "oracles/causes/evidence.hpp"
#include "oracles/causes/flat.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep::causes {
namespace {

// Up to one less than any f64 needs. Fewer digits would fit a sum of 130 for 129.
constexpr int kFewestDecimals = 2;
constexpr int kFewestDigits = 4;
constexpr int kMostDigits = 16;

// A shorter value fits any narrow type by chance.
constexpr double kBitsOfAFullValue = 8;

constexpr double kLargeAngle = 0x1p10;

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

using Test = bool (*)(Type, Bits);

// Whether an operand of the operation that gave a value passes the test. For a statement, any element will
// do.
bool has_operand(const ModelFitter& fitter, const Value& value, Test test) {
  if (const Trial* flat = fitter.flat()) {
    const Type type = statement_of(*flat).type();
    return fitter.is_fold() && is_float(type) &&
           std::ranges::any_of(flat->inputs[0], [&](Bits bits) { return test(type, bits); });
  }
  if (fitter.trees().empty()) return false;
  bool found = false;
  for_each_node(*fitter.trees()[0], [&](const Expr& node) {
    found |= &node != fitter.trees()[0] && is_float(node.type) &&
             test(node.type, fitter.value_of(node, value.element));
  });
  return found;
}

// A mishandled special value gives a short number, the largest or an input, and not just any bits.
bool is_plain(const ModelFitter& fitter, const Value& value) {
  const auto has_it = [&](const Column& column) { return std::ranges::count(column, value.bits) != 0; };
  return length_of(value.type, value.bits) <= kBitsOfAFullValue ||
         std::ranges::any_of(fitter.trial().inputs, has_it) ||
         (is_float(value.type) &&
          (value.bits & ~format_of(value.type).sign) == format_of(value.type).largest);
}

void propose_loosely(ModelFitter& fitter, std::string_view id, const std::string& form, double cost,
                     const std::function<bool(const Value&)>& holds) {
  fitter.propose_each({id, form, "", Claim::Bounded, cost},
                      [&](const Value& value) { return fit_if(!value.is_wrong || holds(value)); });
}

// A type of the result's range and fewer digits explains an error that any order of such a sum could make.
void propose_narrow_sums(ModelFitter& fitter) {
  const Type type = fitter.first_wrong()->type;
  for (const Type held : {Type::F32, Type::F16, Type::BF16}) {
    if (!fitter.is_fold() || fitter.first_wrong()->margin == 0 || size_of(held) >= size_of(type)) continue;
    propose_loosely(fitter, "narrower-type", "each sum is one that " + name_of(held) + " could give", 0,
                    [&](const Value& value) {
                      const double margin = std::ldexp(
                          value.margin, static_cast<int>(fraction_bits_of(type) - fraction_bits_of(held)));
                      return converted(held, type, converted(type, held, value.bits)) == value.bits &&
                             length_of(type, value.bits) > kBitsOfAFullValue &&
                             std::fabs(decode(type, value.bits) - decode(type, value.right)) <= margin;
                    });
  }
}

}  // namespace

void propose_loose_claims(ModelFitter& fitter) {
  if (!fitter.observation().is_reported) return;
  propose_narrow_sums(fitter);
  propose_loosely(fitter, "nan-handling", "each wrong value comes of a NaN", 1, [&](const Value& value) {
    const bool is_about_nans =
        !is_float(value.type) || is_nan(value.type, value.right) || is_nan(value.type, value.bits);
    return is_about_nans && is_plain(fitter, value) && has_operand(fitter, value, is_nan);
  });
  propose_loosely(
      fitter, "zero-sign", "each wrong value is a zero of the other sign", 0, [](const Value& value) {
        return is_float(value.type) && is_zero(value.type, value.right) && is_zero(value.type, value.bits);
      });
  propose_loosely(
      fitter, "approximate-function", "each large angle is reduced inexactly", 1, [&](const Value& value) {
        const Expr& node = fitter.program().outputs[0].components[0];
        if (node.operation == nullptr || !is_among(node.operation->name, "sin cos")) return false;
        const double angle = std::fabs(decode(node.type, fitter.value_of(node.operands[0], value.element)));
        const double size = std::fabs(decode(value.type, value.bits));
        return angle > kLargeAngle && std::isfinite(angle) && size <= 1 &&
               (size == 0 || size > 1 / kLargeAngle);
      });
  propose_loosely(
      fitter, "infinity-not-special", "each wrong value comes of an infinity", 0,
      [&](const Value& value) { return is_plain(fitter, value) && has_operand(fitter, value, is_infinite); });
}

void propose_printing(ModelFitter& fitter) {
  if (!fitter.observation().is_reported || !is_float(fitter.first_wrong()->type)) return;
  for (int digits = kFewestDecimals; digits <= kMostDigits; ++digits) {
    for (const bool after_the_point : {true, false}) {
      if (digits < kFewestDigits && !after_the_point) continue;
      fitter.propose_each(
          Proposal{"printed-short",
                   fmt::format("each has {} {}", digits, after_the_point ? "decimals" : "digits")}
              .assuming(digits >= kFewestDigits && digits <= 6 ? 0 : 2),
          [&](const Value& value) { return fits_as_printed(value, digits, after_the_point); });
    }
  }
}

}  // namespace lockstep::causes
