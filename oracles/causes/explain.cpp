#include "oracles/causes/explain.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "oracles/causes/diagnose.hpp"
#include "oracles/causes/inquiry.hpp"
#include "oracles/judge/judge.hpp"

namespace lockstep {
namespace {

using namespace causes;

Dialect only(Dialect dialect, std::initializer_list<DialectRule::Effect> effects) {
  std::erase_if(dialect.rules,
                [&](const DialectRule& rule) { return std::ranges::count(effects, rule.effect) == 0; });
  return dialect;
}

// One for each observed value. Only those elements of an element-wise case are worked out.
std::vector<std::uint8_t> marks_of_observed(const CaseFile& file, const Inquiry& inquiry,
                                            const Dialect& dialect) {
  const std::size_t count = file.observed.size();
  if (root_of(file.program) != nullptr) {
    if (file.is_huge()) return std::vector<std::uint8_t>(count);
    const std::vector<std::uint8_t> all = answer(inquiry.observation().question(), dialect).marks;
    const auto observed = std::span(all).subspan(file.at, count);
    return {observed.begin(), observed.end()};
  }
  Program program = file.program;
  std::vector<Column> columns(program.inputs.size());
  for (std::size_t n = 0; n < columns.size(); ++n) {
    Input& input = program.inputs[n];
    if (input.form == Form::Index) input.form = Form::Array;
    for (std::uint64_t i = 0; i < count * input.components; ++i)
      columns[n].push_back(inquiry.stored(n, file.at + (i / input.components), i % input.components));
  }
  return evaluate(program, columns, count, dialect).marks;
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
  std::vector<std::size_t> inputs;
  for_each_node(file.program.outputs[0].components[0], [&](const Expr& node) {
    if (node.operation == nullptr && file.is_rounded(node.input)) inputs.push_back(node.input);
  });
  const bool has_root = root_of(file.program) != nullptr;
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < file.observed.size(); ++i) {
    const auto is_range = [&](std::size_t n) { return has_root || file.place_of(n, file.at + i) != kExact; };
    if (place_at(file.observed_places, i) != kExact || std::ranges::any_of(inputs, is_range))
      found.push_back(i);
  }
  return found;
}

// Of an exact value that is not the oracle's.
Ruling ruling_on(const Inquiry& lenient, std::size_t i, std::uint8_t marks) {
  if (mark::is_unjudged(marks))
    return {Standing::Unjudged, static_cast<std::uint8_t>(marks & mark::kReasons)};
  const Value& value = lenient.values()[i];
  return {!value.is_wrong || lenient.is_open(value) ? Standing::Allowed : Standing::Wrong};
}

std::vector<Ruling> judge_rounded(const CaseFile& file, const Dialects& dialects,
                                  const std::vector<std::size_t>& chosen) {
  if (chosen.empty()) return {};
  return (root_of(file.program) != nullptr ? judge_rounded_root : judge_rounded_elements)(file, dialects,
                                                                                          chosen);
}

// A sum or product has no one right value if its order matters, but every order stays within a bound.
std::vector<std::size_t> beyond_any_order(const CaseFile& file, const Dialects& dialects,
                                          const std::vector<Ruling>& rulings) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < rulings.size(); ++i) {
    if (rulings[i].standing == Standing::Unjudged && rulings[i].reasons == mark::kOrderMatters)
      open.push_back(i);
  }
  const std::vector<Ruling> found = judge_rounded(file, dialects, open);
  std::vector<std::size_t> beyond;
  for (std::size_t k = 0; k < open.size(); ++k) {
    if (found[k].standing == Standing::Wrong) beyond.push_back(open[k]);
  }
  return beyond;
}

std::string why_any_is_unjudged(const std::vector<Ruling>& rulings) {
  std::uint8_t reasons = 0;
  bool lacks_digits = false;
  for (const Ruling& ruling : rulings) {
    reasons |= ruling.reasons;
    lacks_digits |= ruling.standing == Standing::Unjudged && ruling.reasons == 0;
  }
  if (!lacks_digits) return why_unjudged(reasons);
  return why_unjudged(reasons) + (reasons == 0 ? "" : ", or ") + "too few digits were printed to tell";
}

}  // namespace

Explanation explain(const CaseFile& file, const Dialect& dialect) {
  Observation observation = observation_of(file);
  if (file.observed.empty()) {
    const std::uint64_t results = element_count(result_shape(file.program, {file.count}, file.table));
    for (std::uint64_t i = 0; i < std::min(results - file.at, kMostExpected); ++i)
      observation.seen.push_back({0, file.at + i});
  }
  // An operand that the dialect leaves open still has the oracle's value.
  using enum DialectRule::Effect;
  const Dialect exact = only(dialect, {Computed});
  const Inquiry strict(observation, exact);
  if (!strict.is_safe())
    throw Error(
        "the case has no right values: a place is outside its table, or a mask names a lane that is missing "
        "or has another mask");
  Explanation explanation{.note = note_on_digits(file)};
  for (const Value& value : strict.values()) explanation.expected.push_back(value.right);
  if (file.observed.empty()) return explanation;
  explanation.standings.assign(file.observed.size(), Standing::Right);
  std::vector<std::size_t> ranged = values_with_ranges(file);
  if (strict.first_wrong() == nullptr && ranged.empty()) return explanation;

  const Inquiry lenient(observation, dialect);
  const std::vector<std::uint8_t> marks = marks_of_observed(file, lenient, dialect);
  std::vector<Ruling> rulings(file.observed.size());
  std::vector<bool> is_evidence(rulings.size());
  for (std::size_t i = 0; i < rulings.size(); ++i) {
    is_evidence[i] = !mark::is_unjudged(marks[i]);
    rulings[i] = strict.values()[i].is_wrong ? ruling_on(lenient, i, marks[i]) : Ruling{Standing::Right};
  }
  for (const std::size_t i : beyond_any_order(file, {exact, dialect}, rulings)) {
    rulings[i] = {Standing::Wrong};
    is_evidence[i] = true;
  }

  // What the dialect leaves open stays allowed. Otherwise the models see only what no rounding can account
  // for.
  std::erase_if(ranged, [&](std::size_t i) {
    return !mark::is_unjudged(marks[i]) && lenient.is_open(lenient.values()[i]) &&
           (!strict.values()[i].is_wrong || !file.observed_range(i).holds(explanation.expected[i]));
  });
  const std::vector<Ruling> found = judge_rounded(file, {exact, dialect}, ranged);
  for (std::size_t k = 0; k < ranged.size(); ++k) {
    const std::size_t i = ranged[k];
    rulings[i] = found[k];
    if (found[k].standing == Standing::Right) {
      observation.seen[i].bits = explanation.expected[i];
    } else if (found[k].standing != Standing::Wrong) {
      is_evidence[i] = false;
    }
  }

  Observation judged = observation;
  judged.seen.clear();
  for (std::size_t i = 0; i < rulings.size(); ++i) {
    if (is_evidence[i]) judged.seen.push_back(observation.seen[i]);
    explanation.standings[i] = rulings[i].standing;
  }
  explanation.why_unjudged = why_any_is_unjudged(rulings);
  // A bound on the error needs no cause. All else that a dialect allows still has one.
  explanation.diagnosis = diagnose({&judged, 1}, only(dialect, {Approximate, Computed}));
  const std::vector<Cause>& causes = explanation.diagnosis.causes;
  if (!causes.empty() && causes[0].id == "printed-short")
    explanation.note =
        "If the numbers were rounded to their last digits, give explain --rounded true, or put rounded = "
        "true in the case file.\n";
  return explanation;
}

}  // namespace lockstep
