#include "engine/check/error_plot.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <limits>

#include "base/digest.hpp"
#include "oracles/floats/format.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kWrongKept = 120;
constexpr std::size_t kRightKept = 80;

// Of each kind, about this many of one trial's points are sorted, however large it is.
constexpr std::uint64_t kSampled = 1024;

double number_of(Type type, Bits bits) {
  if (is_float(type)) return decode(type, bits);
  return is_signed_integer(type) ? static_cast<double>(to_signed(type, bits)) : static_cast<double>(bits);
}

// An infinite error would hide the largest that can be measured.
double measured(const ErrorPoint& point) { return std::isinf(point.ulp) ? -1 : point.ulp; }

// Evenly by rank, so that the points are dense where the inputs were.
void thin_out(std::vector<ErrorPoint>& points, std::size_t most) {
  std::ranges::sort(points, [](const ErrorPoint& a, const ErrorPoint& b) {
    const std::strong_ordering order = std::strong_order(a.input, b.input);
    return order == 0 ? a.ulp < b.ulp : order < 0;
  });
  const auto twins = std::ranges::unique(points, [](const ErrorPoint& a, const ErrorPoint& b) {
    return std::strong_order(a.input, b.input) == 0 && a.ulp == b.ulp;
  });
  points.erase(twins.begin(), twins.end());
  if (points.size() <= most) return;
  const auto worst =
      static_cast<std::size_t>(std::ranges::max_element(points, {}, measured) - points.begin());
  std::vector<ErrorPoint> kept;
  for (std::size_t n = 0; n < most; ++n) {
    const std::size_t first = n * points.size() / most;
    const bool has_worst = first <= worst && worst < (n + 1) * points.size() / most;
    kept.push_back(points[has_worst ? worst : first]);
  }
  points = std::move(kept);
}

// The wrong ones first.
std::vector<ErrorPoint> thinned(const std::vector<ErrorPoint>& points) {
  std::vector<ErrorPoint> wrong;
  std::vector<ErrorPoint> right;
  for (const ErrorPoint& point : points) (point.wrong ? wrong : right).push_back(point);
  thin_out(wrong, kWrongKept);
  thin_out(right, kRightKept);
  wrong.insert(wrong.end(), right.begin(), right.end());
  return wrong;
}

// Nothing for a result that is right only as a flushed one is, which is no measure of accuracy.
std::optional<ErrorPoint> error_at(const Outcome& outcome, std::size_t output, Type type, std::uint64_t at) {
  const Bits right = outcome.expected.outputs[output].right[at];
  const Bits actual = outcome.actual[output][at];
  const std::vector<Tolerance>& tolerances = outcome.expected.outputs[output].tolerances;
  const Tolerance tolerance = !tolerances.empty() ? tolerances[at] : Tolerance{.bits = right};
  const bool is_same = same_value(type, right, actual);
  const bool wrong = !outcome.expected.outputs[output].accepts(at, actual);
  if (!wrong && !is_same && !admits(tolerance, type, actual)) return std::nullopt;
  const double otherwise = wrong ? std::numeric_limits<double>::infinity() : 0;
  return ErrorPoint{.ulp = error_in_ulp(tolerance, type, actual).value_or(otherwise), .wrong = wrong};
}

// The operand that the plot has already, or else the first that varies.
std::vector<Input>::const_iterator axis_of(const ErrorPlot& plot, const std::vector<Input>& inputs) {
  if (!plot.input.empty()) return std::ranges::find(inputs, plot.input, &Input::name);
  return std::ranges::find_if(
      inputs, [](const Input& input) { return input.form == Form::Array || input.form == Form::Index; });
}

}  // namespace

void add_errors(ErrorPlot& plot, const Trial& trial, const Outcome& outcome) {
  const Program& program = trial.program;
  if (outcome.verdict.mismatches.empty() || !trial.is_by_element()) return;
  const Mismatch& first = outcome.verdict.mismatches.front();
  const Output& output = program.outputs[first.output];
  const auto axis = axis_of(plot, program.inputs);
  if (!is_float(output.type()) || axis == program.inputs.end()) return;
  const std::string expression = to_text(output.components[first.component], program);
  if (!plot.expression.empty() && plot.expression != expression) return;
  const Column& column = trial.inputs[static_cast<std::size_t>(axis - program.inputs.begin())];

  const Tally& tally = outcome.verdict.tally;
  std::optional<ErrorPoint> worst;
  const std::uint64_t elements = outcome.actual[first.output].size() / output.components.size();
  for (std::uint64_t element = 0; element < elements; ++element) {
    if (!outcome.is_judged(element)) continue;
    std::optional<ErrorPoint> point = error_at(outcome, first.output, output.type(),
                                               (element * output.components.size()) + first.component);
    if (!point) continue;
    point->input =
        number_of(axis->type, input_value(*axis, column, element, first.component % axis->components));
    if (point->wrong && (!worst || measured(*point) > measured(*worst))) worst = point;
    const std::uint64_t alike = point->wrong ? tally.mismatched : tally.judged - tally.mismatched;
    if (random_bits(0, element) % ((alike / kSampled) + 1) == 0) plot.points.push_back(*point);
  }
  if (worst) plot.points.push_back(*worst);
  plot = {expression, axis->name, thinned(plot.points)};
}

}  // namespace lockstep
