#include "engine/known/fault_drafter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "engine/trial/counterexample.hpp"
#include "engine/trial/simplest.hpp"
#include "oracles/causes/predict.hpp"

namespace lockstep {
namespace {

using Sample = FaultDrafter::Sample;
using Samples = FaultDrafter::Samples;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::size_t kMostSamples = 1U << 17U;
constexpr std::uint64_t kMostElementsObserved = 1U << 18U;
constexpr std::size_t kLongestOperands = 120;

// If a fault went on beyond its last wrong value, it would show this often among the right ones that a range
// stops at. That it shows in none has a chance of one in a million.
constexpr double kExpectedIfItWentOn = 14;

std::vector<std::string> quantities_of(const Samples& samples) {
  if (samples.is_by_launch) return {"length"};
  std::vector<std::string> names = quantity_names(samples.pattern.leaves());
  std::erase(names, "length");
  return names;
}

// Nothing, if a wrong value has a NaN there.
std::optional<Range> extent_of(std::span<const Sample* const> samples, const std::string& name) {
  Range range{kInfinity, -kInfinity};
  for (const Sample* sample : samples) {
    if (!sample->is_wrong) continue;
    const double value = quantity_at(sample->point, name);
    if (std::isnan(value)) return std::nullopt;
    range = {std::min(range.least, value), std::max(range.most, value)};
  }
  return range;
}

// A value that comes often, as an edge does, is evidence only once. Launches of one length each have values
// of their own, so they all count.
Range with_room(Range extent, std::span<const Sample* const> samples, const std::string& name) {
  std::vector<double> all;
  std::vector<double> wrong;
  for (const Sample* sample : samples) {
    const double value = quantity_at(sample->point, name);
    if (!std::isnan(value)) all.push_back(value);
    if (sample->is_wrong) wrong.push_back(value);
  }
  for (std::vector<double>* values : {&all, &wrong}) {
    std::ranges::sort(*values);
    if (name != "length") values->erase(std::ranges::unique(*values).begin(), values->end());
  }
  const std::ptrdiff_t first = std::ranges::lower_bound(all, extent.least) - all.begin();
  const std::ptrdiff_t end = std::ranges::upper_bound(all, extent.most) - all.begin();
  // Two more, so that one wrong value in one is not taken for certainty.
  const double share = static_cast<double>(wrong.size()) / static_cast<double>(end - first + 2);
  const auto room = static_cast<std::ptrdiff_t>(kExpectedIfItWentOn / share);
  return {first >= room ? all.begin()[first - room] : -kInfinity,
          end + room <= std::ssize(all) ? all.begin()[end + room - 1] : kInfinity};
}

// Twice the largest, and more where the largest few lie far apart, since the next may then be larger still.
double error_with_room(std::vector<double> errors) {
  std::ranges::sort(errors, std::greater());
  const auto count = static_cast<double>(errors.size());
  const double lower = errors[static_cast<std::size_t>(std::min(count, kExpectedIfItWentOn)) - 1];
  const double error = 2 * errors[0] * std::pow((errors[0] + 1) / (lower + 1), 4 + (40 / count));
  if (error == 0) return 0;
  return error < 0x1p64 ? std::exp2(std::ceil(std::log2(error))) : kInfinity;
}

void add_regions(const Samples& samples, double rate, SeenFault& fault) {
  Region extent{.of = samples.pattern, .gives = samples.kinds};
  extent.set_rate(rate);
  Region region = extent;
  if (!samples.errors.empty()) {
    extent.error = std::ranges::max(samples.errors);
    region.error = error_with_room(samples.errors);
  }
  std::vector<const Sample*> inside;
  for (const Sample& sample : samples.all) inside.push_back(&sample);
  for (const std::string& name : quantities_of(samples)) {
    const std::optional<Range> seen = extent_of(inside, name);
    if (!seen) continue;
    extent.ranges[name] = *seen;
    const Range range = with_room(*seen, inside, name);
    if (range.least == -kInfinity && range.most == kInfinity) continue;
    region.ranges[name] = {name.starts_with('|') ? std::max(range.least, 0.0) : range.least, range.most};
    // Those that this range explains are no evidence for the next.
    std::erase_if(inside, [&](const Sample* sample) { return !region.has(sample->point); });
  }
  fault.regions.push_back(to_text(region));
  fault.extents.push_back(to_text(extent));
}

std::string sentence_for(const Trial& trial, const Mismatch& mismatch, Bits poison) {
  const Counterexample witness = counterexample_of(trial, mismatch, poison);
  std::vector<ShownValue> inputs = show_operands(trial, mismatch.element, mismatch.output);
  std::erase_if(inputs, [](const ShownValue& one) { return one.note == name_of(Form::Literal); });
  std::vector<std::string> operands;
  for (const ShownValue& one : inputs) operands.push_back(fmt::format("{} = {}", one.name, one.decimal));
  std::string sentence =
      fmt::format("{} gives {}, not {}", witness.expression.substr(witness.expression.find("= ") + 2),
                  witness.actual.decimal, witness.expected.decimal);
  if (inputs.empty()) return sentence;
  return fmt::format("{}, for the {} {}", sentence, inputs[0].type,
                     shortened(join(operands, ", "), kLongestOperands));
}

}  // namespace

void FaultDrafter::add(const Trial& trial, const Outcome& outcome, std::span<const Mismatch> wrong,
                       bool is_random) {
  if (!wrong.empty()) keep_the_worst(trial, outcome, wrong);
  if (!wrong.empty() && elements_observed_ < kMostElementsObserved) {
    elements_observed_ += trial.count();
    observations_.push_back(observation_of(trial, outcome, wrong, dialect_));
  }
  // A fault in a view says nothing of where the operation itself goes wrong, and on fixed inputs it is
  // pinned.
  if (!is_random && trial.keeps_layout && trial.program.is_elementwise()) return;
  if (!has_points(trial)) return;
  for (std::size_t o = 0; o < outcome.actual.size(); ++o) {
    for (unsigned c = 0; c < trial.program.outputs[o].components.size(); ++c)
      add_samples(trial, outcome, wrong, o, c);
  }
}

void FaultDrafter::add_samples(const Trial& trial, const Outcome& outcome, std::span<const Mismatch> wrong,
                               std::size_t output, unsigned component) {
  const std::vector<Expr>& components = trial.program.outputs[output].components;
  const Expr& tree = components[component];
  const Pattern pattern = pattern_of(tree, trial.program);
  Samples& samples =
      samples_.try_emplace(to_text(pattern), Samples{pattern, !trial.program.is_elementwise()}).first->second;
  if (samples.all.size() >= kMostSamples) return;
  std::set<std::uint64_t> wrong_elements;
  std::vector<double> errors;
  for (const Mismatch& one : wrong) {
    if (one.output != output || one.component != component) continue;
    wrong_elements.insert(one.element);
    const Deviation deviation = deviation_of(tree.type, one.expected, one.actual);
    samples.kinds |= deviation.kind;
    if (deviation.kind.none()) errors.push_back(deviation.steps);
  }
  if (!wrong_elements.empty()) operations_.insert(operations_of(tree, trial.program));
  if (samples.is_by_launch) {
    samples.all.push_back({{.length = static_cast<double>(trial.count())}, !wrong_elements.empty()});
    if (!errors.empty()) samples.errors.push_back(std::ranges::max(errors));
    return;
  }
  samples.errors.insert(samples.errors.end(), errors.begin(), errors.end());
  const Points points(trial, match(pattern, tree, trial.program).value());
  for (std::uint64_t element = 0; element < outcome.expected.outputs[output].count(); ++element) {
    const Bits right = outcome.expected.outputs[output].right[(element * components.size()) + component];
    if (outcome.is_judged(element))
      samples.all.push_back({points.at(element, tree.type, right), wrong_elements.contains(element)});
  }
}

void FaultDrafter::keep_the_worst(const Trial& trial, const Outcome& outcome,
                                  std::span<const Mismatch> wrong) {
  const auto severity_of = [&](const Mismatch& one) {
    return deviation_of(trial.program.outputs[one.output].type(), one.expected, one.actual).severity();
  };
  const Mismatch worst = std::ranges::max(wrong, {}, [&](const Mismatch& one) {
    return std::pair(severity_of(one), -size_of_operands(trial, one.element));
  });
  if (has_wrong_values() && severity_of(worst) <= fault_.severity) return;
  fault_.severity = severity_of(worst);
  fault_.worst = sentence_for(trial, worst, outcome.poisons[worst.output]);
}

SeenFault FaultDrafter::fault(double rate, const std::optional<Diagnosis>& diagnosis) const {
  SeenFault fault = fault_;
  if (operations_.size() == 1) fault.operations = *operations_.begin();
  for (const auto& [text, samples] : samples_) {
    if (std::ranges::any_of(samples.all, &Sample::is_wrong)) add_regions(samples, rate, fault);
  }
  for (const Cause& cause : diagnosis ? diagnosis->causes : std::vector<Cause>()) {
    const auto predicts = [&](const Observation& observation) {
      // A fetch's right values are sighted too.
      return !is_judged_as_a_whole(observation.trial.program) &&
             std::ranges::count(predicted_by(cause.id, observation, dialect_, true), false) == 0;
    };
    if (std::ranges::all_of(observations_, predicts)) fault.models.push_back(cause.id);
  }
  return fault;
}

}  // namespace lockstep
