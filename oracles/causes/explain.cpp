#include "oracles/causes/explain.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "oracles/causes/diagnose.hpp"
#include "oracles/causes/model_fitter.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"

namespace lockstep {
namespace {

using namespace causes;

Dialect only(Dialect dialect, std::initializer_list<DialectRule::Effect> effects) {
  std::erase_if(dialect.rules,
                [&](const DialectRule& rule) { return std::ranges::count(effects, rule.effect) == 0; });
  return dialect;
}

std::string note_on_digits(const CaseFile& file) {
  std::vector<std::string> names = file.rounded_inputs();
  const bool has_inputs = !names.empty();
  if (!file.observed_places.empty()) names.emplace_back("the observed values");
  if (names.empty()) return "";
  return fmt::format(
      "printed with few digits: {}. Each number stands for all that print alike, so a smaller error cannot "
      "be seen.\n{}"
      "For all digits, print a.tolist() in Python, repr(a) in Julia, sprintf(\"%.17g\", a) in R or %.17g in "
      "C, or save a "
      ".npy file.\nIf they are exact as they stand, give explain --rounded false, or put rounded = false in "
      "the case file.\n",
      join(names, ", "),
      has_inputs ? "The right values are worked out from the inputs as they were printed.\n" : "");
}

// The observed values that stand for a range, or may come from one.
std::vector<std::size_t> values_with_ranges(const CaseFile& file) {
  const Output& output = file.trial.program.outputs[file.output];
  const bool is_by_element = file.trial.is_by_element() && output.components.size() == 1;
  std::vector<std::size_t> inputs =
      is_by_element ? values_read_by(output.components) : run_of(0, file.trial.inputs.size());
  std::erase_if(inputs, [&](std::size_t n) { return !file.is_rounded(n); });
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < file.observed.size(); ++i) {
    const auto is_range = [&](std::size_t n) {
      return !is_by_element || file.place_of(n, file.at + i) != kExact;
    };
    if (place_at(file.observed_places, i) != kExact || std::ranges::any_of(inputs, is_range))
      found.push_back(i);
  }
  return found;
}

// Of an exact value that is not the oracle's.
Judgement judgement_on(const ModelFitter& lenient, std::size_t i, Marks marks) {
  if (mark::is_unjudged(marks)) return {Standing::Unjudged, static_cast<Marks>(marks & mark::kReasons)};
  const Value& value = lenient.values()[i];
  return {!value.is_wrong || lenient.is_open(value) ? Standing::Allowed : Standing::Wrong};
}

// A value that is accepted and is not the oracle's, as from another order of a sum, is only allowed.
std::vector<Standing> standings_if_accepted(const CaseFile& file, const ModelFitter& strict) {
  std::vector<Standing> standings;
  for (std::size_t i = 0; i < file.observed.size(); ++i) {
    const Value& value = strict.values()[i];
    const bool is_another = (strict.marks_of(value) & mark::kReasons) != 0 &&
                            !same_value(file.observed_type(), file.observed[i], value.right);
    standings.push_back(is_another ? Standing::Allowed : Standing::Right);
  }
  return standings;
}

std::string why_any_is_unjudged(const std::vector<Judgement>& judgements) {
  Marks reasons = 0;
  bool lacks_digits = false;
  for (const Judgement& judgement : judgements) {
    reasons |= judgement.reasons;
    lacks_digits |= judgement.standing == Standing::Unjudged && judgement.reasons == 0;
  }
  if (!lacks_digits) return why_unjudged(reasons);
  return why_unjudged(reasons) + (reasons == 0 ? "" : ", or ") + "too few digits were printed to tell";
}

}  // namespace

Explanation explain(const CaseFile& file, const Dialect& dialect) {
  Observation observation = observation_of(file);
  if (file.observed.empty()) {
    const std::uint64_t results = file.trial.output_views[file.output].count() *
                                  file.trial.program.outputs[file.output].components.size();
    for (std::uint64_t i = 0; i < std::min(results - file.at, kMostExpected); ++i)
      observation.seen.push_back({file.output, file.at + i});
  }
  // An operand that the dialect leaves open still has the oracle's value.
  using enum DialectRule::Effect;
  const Dialect exact = only(dialect, {Computed});
  const ModelFitter strict(observation, exact);
  if (!strict.is_safe()) throw Error("the case has no right values: {}", strict.why_unsafe());
  Explanation explanation{.note = note_on_digits(file)};
  for (const Value& value : strict.values()) explanation.expected.push_back(value.right);
  if (file.observed.empty()) return explanation;
  explanation.standings = standings_if_accepted(file, strict);
  std::vector<std::size_t> ranged = values_with_ranges(file);
  if (strict.first_wrong() == nullptr && ranged.empty()) return explanation;

  const ModelFitter lenient(observation, dialect);
  std::vector<Marks> marks;
  for (const Value& value : lenient.values()) marks.push_back(lenient.marks_of(value));
  std::vector<Judgement> judgements(file.observed.size());
  std::vector<bool> is_evidence(judgements.size());
  for (std::size_t i = 0; i < judgements.size(); ++i) {
    is_evidence[i] = !mark::is_unjudged(marks[i]);
    judgements[i] = strict.values()[i].is_wrong ? judgement_on(lenient, i, marks[i])
                                                : Judgement{explanation.standings[i]};
  }

  // What the dialect leaves open stays allowed. Otherwise the models see only what no rounding can account
  // for.
  std::erase_if(ranged, [&](std::size_t i) {
    return !mark::is_unjudged(marks[i]) && lenient.is_open(lenient.values()[i]) &&
           (!strict.values()[i].is_wrong || !file.observed_range(i).holds(explanation.expected[i]));
  });
  const std::vector<Judgement> found = judge_rounded(file, {exact, dialect}, ranged);
  for (std::size_t k = 0; k < ranged.size(); ++k) {
    const std::size_t i = ranged[k];
    judgements[i] = found[k];
    if (found[k].standing == Standing::Right) {
      observation.seen[i].bits = explanation.expected[i];
    } else if (found[k].standing != Standing::Wrong) {
      is_evidence[i] = false;
    }
  }

  Observation judged = observation;
  judged.seen.clear();
  for (std::size_t i = 0; i < judgements.size(); ++i) {
    if (is_evidence[i]) judged.seen.push_back(observation.seen[i]);
    explanation.standings[i] = judgements[i].standing;
  }
  explanation.why_unjudged = why_any_is_unjudged(judgements);
  // A bound on the error needs no cause. All else that a dialect allows still has one.
  explanation.diagnosis = diagnose({&judged, 1}, only(dialect, {Approximate, Computed}));
  const std::vector<Cause>& causes = explanation.diagnosis.causes;
  // The pattern would call those values wrong that the dialect allows.
  if (causes.empty() && std::ranges::count(explanation.standings, Standing::Wrong) == 0)
    explanation.diagnosis.pattern.clear();
  if (!causes.empty() && causes[0].id == "printed-short")
    explanation.note =
        "If the numbers were rounded to their last digits, give explain --rounded true, or put rounded = "
        "true in the case file.\n";
  return explanation;
}

}  // namespace lockstep
