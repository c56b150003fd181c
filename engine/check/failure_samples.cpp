#include "engine/check/failure_samples.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "engine/check/error_plot.hpp"
#include "engine/inputs/layout.hpp"
#include "engine/inputs/terms.hpp"
#include "engine/inputs/values.hpp"
#include "engine/trial/wrong_value.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

// Once a dossier has as much as any of these, it takes only a trial twice as large as all before.
constexpr std::size_t kMostTrials = 24;
constexpr std::uint64_t kMostElements = 1U << 17U;
constexpr std::uint64_t kMostValues = 4096;

// Of an element-wise trial.
constexpr std::size_t kWrongSampled = 512;
constexpr std::size_t kRightSampled = 2048;

constexpr std::uint64_t kFewValues = 1000;
constexpr std::uint64_t kRandomElements = 512;
constexpr std::uint64_t kFurtherLines = 12;

// One from each of `most` stretches, and not at a fixed place in them, which could miss a whole lane.
void thin_out(std::vector<ObservedValue>& all, std::size_t most) {
  if (all.size() <= most) return;
  std::vector<ObservedValue> kept{all.front()};
  const std::size_t stretch = all.size() / most;
  for (std::size_t n = 1; n + 1 < most; ++n)
    kept.push_back(all[(n * all.size() / most) + (random_bits(0, n) % stretch)]);
  kept.push_back(all.back());
  all = std::move(kept);
}

std::vector<ObservedValue> observed_values_of(const Trial& trial, const Outcome& outcome) {
  std::vector<ObservedValue> wrong;
  std::vector<ObservedValue> right;
  for (std::size_t o = 0; o < outcome.actual.size(); ++o) {
    const Output& output = trial.program.outputs[o];
    for (std::uint64_t at = 0; at < outcome.actual[o].size(); ++at) {
      const std::uint64_t element = at / output.components.size();
      const Bits actual = outcome.actual[o][at];
      if (!outcome.is_judged(element, o)) continue;
      (outcome.expected.outputs[o].accepts(at, actual) ? right : wrong).push_back({o, at, actual});
    }
  }
  // What one atomic found is right or wrong only beside what all the others did.
  if (!is_judged_as_a_whole(trial.program)) {
    thin_out(wrong, kWrongSampled);
    thin_out(right, kRightSampled);
  }
  wrong.insert(wrong.end(), right.begin(), right.end());
  return wrong;
}

// The failure's own elements, and then edges and random values. They depend on no seed.
Trial with_more_values(const Trial& failing) {
  const std::vector<Input>& inputs = failing.program.inputs;
  std::vector<Type> types;
  for (const Input& input : inputs)
    types.insert(types.end(), input.form == Form::Array ? input.components : 0, input.type);
  std::vector<Column> more =
      !types.empty() && types.size() <= 3 ? crossed_edges(types) : std::vector<Column>(types.size());
  for (std::size_t k = 0; k < types.size(); ++k) {
    const Column random = random_values(types[k], kRandomElements, random_bits(0, k));
    more[k].insert(more[k].end(), random.begin(), random.end());
  }
  const std::uint64_t added = more.empty() ? kRandomElements : more[0].size();
  Shape shape(failing.shape().size(), 1);
  shape.back() = failing.count() + added;
  std::vector<Column> columns = failing.inputs;
  for (std::size_t n = 0, first = 0; n < inputs.size(); ++n) {
    if (inputs[n].form != Form::Array) continue;
    for (std::uint64_t i = 0; i < added * inputs[n].components; ++i)
      columns[n].push_back(more[first + (i % inputs[n].components)][i / inputs[n].components]);
    first += inputs[n].components;
  }
  return with_padding(dense_trial(failing.program, shape, std::move(columns)),
                      {failing.output_views[0].offset});
}

bool folds_an_array(const Program& program) {
  const Statement* statement = program.sole_statement();
  return statement != nullptr && (statement->is(kinds::reduce) || statement->is(kinds::scan)) &&
         statement->operands[0].operation == nullptr && program.inputs.size() == 1 &&
         program.inputs[0].form == Form::Array;
}

// The same input, copied and not folded.
Trial echo_of(Trial fold) {
  fold.program.statements.clear();
  fold.program.outputs.clear();
  fold.program.add_output(std::string(kOutputName), 0);
  fold.place_outputs();
  return fold;
}

std::vector<Trial> further_trials(const Trial& failing) {
  const Program& program = failing.program;
  if (failing.is_by_element()) {
    const bool varies = std::ranges::any_of(program.inputs, [](const Input& input) {
      return input.form == Form::Array || input.form == Form::Index;
    });
    return varies && !failing.keeps_layout ? std::vector{with_more_values(failing)} : std::vector<Trial>();
  }
  // A line gives one result, or one error and its echoes, so it takes several.
  std::vector<Trial> trials;
  if (!folds_an_array(program) || failing.input_views[0].overlaps_itself()) return trials;
  for (std::uint64_t n = 0; n < kFurtherLines; ++n) {
    // Tame terms of a narrow integer are too small to tell much.
    const Type type = program.inputs[0].type;
    trials.emplace_back(failing).inputs[0] =
        (is_integer(type) && size_of(type) < 4 ? wild_terms : tame_terms)(
            program.statements[0].operation->combines, type, failing.count(), random_bits(0, n));
  }
  return trials;
}

}  // namespace

void FailureSamples::add(const Trial& trial, const Outcome& outcome) {
  if (outcome.verdict.mismatches.empty()) return;
  // A case's first trials are much alike, and a model may fit those alone.
  const std::uint64_t count = trial.count();
  const bool is_due =
      count <= kMostElements && std::ranges::all_of(observations_, [&](const Observation& one) {
        return 2 * one.trial.count() < count;
      });
  if (is_due || (observations_.size() < kMostTrials && elements_ < kMostElements && values_ < kMostValues)) {
    keep(trial, outcome);
  } else {
    add_errors(plot_, trial, outcome);
  }
}

void FailureSamples::add(Observation observation) {
  elements_ += observation.trial.count();
  values_ += observation.seen.size();
  observations_.push_back(std::move(observation));
}

void FailureSamples::keep(const Trial& trial, const Outcome& outcome) {
  if (outcome.verdict.mismatches.empty()) return;
  add_errors(plot_, trial, outcome);
  Observation seen = observation_of(trial, outcome, dialect_);
  seen.seen = observed_values_of(trial, outcome);
  add(std::move(seen));
}

void FailureSamples::start_over() {
  observations_.clear();
  elements_ = values_ = 0;
  plot_ = {};
}

void FailureSamples::complete(const Failure& smallest, bool alone, const Attempt& attempt) {
  const auto outcome_of = [&](const Trial& other) { return unless_refused(other, attempt); };
  const Trial& trial = smallest.trial;
  if (alone) start_over();
  keep(trial, smallest.outcome);
  // To a fold, elements that never reached it look like elements that it dropped.
  if (folds_an_array(trial.program)) {
    const Trial echo = echo_of(trial);
    if (const Outcome copied = outcome_of(echo); !copied.verdict.mismatches.empty()) {
      start_over();
      keep(echo, copied);
      return;
    }
  }
  if (values_ >= kFewValues) return;
  for (const Trial& other : further_trials(trial)) keep(other, outcome_of(other));
}

std::optional<Diagnosis> FailureSamples::diagnosis() {
  if (observations_.empty()) return std::nullopt;
  std::ranges::sort(observations_, {}, [](const Observation& one) { return one.trial.count(); });
  return diagnose(observations_, dialect_);
}

}  // namespace lockstep
