#include "engine/trial/wrong_value.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "oracles/causes/predict.hpp"

namespace lockstep {
namespace {

bool is_open_to(const WrongValue& value, const KnownFailure& entry) {
  return !value.is_excused() &&
         (entry.classes.none() || entry.classes[static_cast<std::size_t>(value.mismatch.kind)]);
}

void excuse_by_region(std::span<WrongValue> values, const Trial& trial, const KnownFailure& entry,
                      const Region& region) {
  std::map<const Expr*, std::optional<Points>> points;  // none, if the region is of another expression
  for (WrongValue& value : values) {
    if (!is_open_to(value, entry)) continue;
    const Mismatch& wrong = value.mismatch;
    const Expr& tree = trial.program.outputs[wrong.output].components[wrong.component];
    const auto [found, is_new] = points.try_emplace(&tree);
    if (is_new) {
      if (const auto operands = match_whole(region.of, tree, trial.program); operands && has_points(trial))
        found->second.emplace(trial, *operands);
    }
    if (found->second && region.allows(deviation_of(tree.type, wrong.expected, wrong.actual)) &&
        region.has(found->second->at(wrong.element, tree.type, wrong.expected)))
      value = {wrong, &entry, &region};
  }
}

// Of several regions that have a value, the one with the highest rate is charged for it.
void excuse_by_regions(std::span<WrongValue> values, const Trial& trial, const KnownFailure& entry) {
  std::multimap<double, const Region*> by_rate;
  for (const Region& region : entry.regions) by_rate.emplace(-region.rate, &region);
  for (const auto& [rate, region] : by_rate) excuse_by_region(values, trial, entry, *region);
}

}  // namespace

std::vector<WrongValue> wrong_values_in(const Outcome& outcome) {
  std::vector<WrongValue> values;
  if (outcome.verdict.tally.mismatched == 0) return values;
  for (const Mismatch& one : judge(outcome.expected, outcome.actual, SIZE_MAX).mismatches)
    values.push_back({one});
  return values;
}

void excuse_by_model(std::span<WrongValue> values, const Trial& trial, const Outcome& outcome,
                     const KnownFailure& entry, const Dialect& dialect) {
  std::vector<WrongValue*> open;
  std::vector<Mismatch> wrong;
  for (WrongValue& value : values) {
    if (entry.model.empty() || !is_open_to(value, entry)) continue;
    open.push_back(&value);
    wrong.push_back(value.mismatch);
  }
  if (open.empty()) return;
  const std::vector<bool> predicted =
      predicted_by(entry.model, observation_of(trial, outcome, wrong, dialect), dialect, false);
  for (std::size_t n = 0; n < open.size(); ++n) {
    if (predicted[n]) open[n]->entry = &entry;
  }
}

void excuse(std::span<WrongValue> values, const Trial& trial, const Outcome& outcome, const Entries& entries,
            const Dialect& dialect) {
  // What a model predicts does not count toward a region's rate.
  for (const KnownFailure* entry : entries) excuse_by_model(values, trial, outcome, *entry, dialect);
  for (const KnownFailure* entry : entries) excuse_by_regions(values, trial, *entry);
  for (const KnownFailure* entry : entries) {
    for (WrongValue& value : values) {
      if (entry->pins_too_little() && entry->classes.any() && is_open_to(value, *entry)) value.entry = entry;
    }
  }
}

Outcome without_excused(const Trial& trial, Outcome outcome, std::span<const WrongValue> values) {
  if (std::ranges::none_of(values, &WrongValue::is_excused)) return outcome;
  // In an element-wise program, an element's outputs share its marks.
  const auto place_of = [&](const Mismatch& one) {
    return std::pair(trial.program.is_elementwise() ? 0 : one.output, one.element);
  };
  std::set<std::pair<std::size_t, std::uint64_t>> unexpected;
  for (const WrongValue& value : values) {
    if (!value.is_excused()) unexpected.insert(place_of(value.mismatch));
  }
  for (const WrongValue& value : values) {
    for (std::size_t o = 0; o < outcome.actual.size() && !unexpected.contains(place_of(value.mismatch));
         ++o) {
      if (o == value.mismatch.output || trial.program.is_elementwise())
        outcome.expected.outputs[o].marks[value.mismatch.element] |= mark::kUndefined;
    }
  }
  const Tally before = outcome.verdict.tally;
  outcome.verdict = judge(outcome.expected, outcome.actual);
  outcome.verdict.tally.allowed = before.allowed;
  outcome.verdict.tally.unjudged = before.unjudged;
  return outcome;
}

Observation observation_of(const Trial& trial, const Outcome& outcome, const Dialect& dialect) {
  // A misplaced read finds what was launched.
  const Tally& tally = outcome.verdict.tally;
  const bool was_changed = tally.allowed + tally.unjudged != 0;
  return {.trial = was_changed ? without_undefined(trial, outcome.expected, dialect).value_or(trial) : trial,
          .poisons = outcome.poisons};
}

Observation observation_of(const Trial& trial, const Outcome& outcome, std::span<const Mismatch> wrong,
                           const Dialect& dialect) {
  Observation observation = observation_of(trial, outcome, dialect);
  for (const Mismatch& one : wrong) {
    const std::size_t components = trial.program.outputs[one.output].components.size();
    observation.seen.push_back({one.output, (one.element * components) + one.component, one.actual});
  }
  // What one atomic found is right or wrong only beside what all the others did.
  for (std::uint64_t at = 0; at < outcome.actual[0].size() && is_judged_as_a_whole(trial.program); ++at)
    observation.seen.push_back({0, at, outcome.actual[0][at]});
  return observation;
}

std::vector<Column> values_of(const Operands& parts, const Trial& trial, const Dialect& dialect) {
  Program program{.inputs = trial.program.inputs};
  for (const Expr* part : parts) program.outputs.push_back({"", {*part}});
  return evaluate(program, trial.inputs, trial.count(), dialect).right_values();
}

bool has_points(const Trial& trial) {
  return trial.is_by_element() || trial.program.sole_statement() != nullptr;
}

Points::Points(const Trial& trial, const Operands& operands)
    : operands_(trial.is_by_element() ? operands : Operands()),
      columns_(values_of(operands_, trial)),
      length_(static_cast<double>(trial.count())) {}

Point Points::at(std::uint64_t element, Type type, Bits right) const {
  Point point{.result = number_of(type, right), .length = length_};
  for (std::size_t n = 0; n < operands_.size(); ++n)
    point.operands.push_back(number_of(operands_[n]->type, columns_[n][element]));
  return point;
}

}  // namespace lockstep
