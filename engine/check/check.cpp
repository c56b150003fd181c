#include "engine/check/check.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "engine/known/survey.hpp"
#include "engine/trial/counterexample.hpp"
#include "formats/cases/case_text.hpp"

namespace lockstep {
namespace {

bool takes_only_arrays(const Trial& trial) {
  return std::ranges::count(trial.program.inputs, Form::Array, &Input::form) == std::ssize(trial.inputs);
}

}  // namespace

Check::Check(const std::string& id, const RunContext& context)
    : context_(context), draws_(id, context.seed), result_(id) {}

Check Check::scratch(const RunContext& context) const {
  Check other(id(), context);
  other.announced_ = other.is_scratch_ = true;
  return other;
}

Attempt Check::attempts() const {
  return [this](const Trial& trial) { return attempt(trial); };
}

Outcome Check::attempt(const Trial& trial) const {
  const auto run = [&](const Trial& one) {
    return run_trial(one, context_.backend, context_.dialect, context_.threads);
  };
  return context_.watch ? context_.watch(trial, run) : run(trial);
}

Outcome Check::expect(const Trial& trial) {
  offer_for_survey(trial);
  Outcome outcome;
  try {
    outcome = attempt(trial);
  } catch (const NoResult& refusal) {
    if (refusal.kind == NoResult::Kind::Failed && !errors_.first_refused) errors_.first_refused = trial;
    if (refusal.kind == NoResult::Kind::Failed && !is_scratch_ && !context_.watch)
      examine_error(trial, refusal);
    throw;
  }
  take(trial, outcome);
  return outcome;
}

void Check::examine_error(const Trial& trial, const NoResult& refusal) {
  const FailureCount error{first_line(refusal.what())};
  const auto cause = std::ranges::find_if(log_.entries, [&](const KnownFailure* entry) {
    return !entry->pins.empty() && lists_error(*entry, error);
  });
  if (cause == log_.entries.end()) {
    if (!draws_.are_inputs_fixed()) describe_error(trial, refusal);
    return;
  }
  if ((*cause)->is_erratic() && !(*cause)->has_a_digest_for(id()))
    require_erratic(trial, refusal, attempts());
}

void Check::offer_for_survey(const Trial& trial) {
  if (!std::exchange(was_offered_a_program_, true) && can_be_surveyed(trial) && takes_only_arrays(trial))
    surveyed_program_ = trial.program;
}

bool Check::describe_error(const Trial& trial, const NoResult& refusal, SeenError seen) {
  return errors_.describe(trial, refusal, attempts(), std::move(seen));
}

void Check::add_samples(const Trial& trial, const Outcome& outcome, std::span<const WrongValue> values) {
  if (surveys_for_ == nullptr) log_.add_samples(trial, outcome, values, !draws_.are_inputs_fixed());
  if (surveys_for_ != nullptr && !draws_.are_inputs_fixed())
    surveys_for_->log_.add_samples(trial, outcome, values, true);
}

void Check::take(const Trial& trial, const Outcome& outcome) {
  offer_for_survey(trial);
  const std::vector<WrongValue> values = log_.examine(trial, outcome);
  if (!is_scratch_ || surveys_for_ != nullptr) add_samples(trial, outcome, values);
  take(trial, outcome, values);
}

void Check::take(const Trial& trial, const Outcome& outcome, std::span<const WrongValue> values) {
  result_.add_examples(trial, outcome);
  log_.add(trial, outcome, values, draws_.are_inputs_fixed());
  if (!std::ranges::all_of(values, &WrongValue::is_excused)) {
    const Outcome unexpected = without_excused(trial, outcome, values);
    if (!failure_) failure_ = {trial, unexpected};
    if (!is_scratch_) samples_.add(trial, unexpected);
  }
  // The texture unit's bounds are distances, near zero too, so an error in ULP would say nothing.
  if (const WorstError& worst = outcome.verdict.worst; worst.ulp >= 0 && trial.is_by_element())
    measure(worst.ulp, show_operands(trial, worst.element));
  count(outcome.verdict.tally);
  record_out_of_bounds_write(outcome.stray);
}

void Check::log(const Trial& trial, const Outcome& outcome) {
  const std::vector<WrongValue> values = log_.examine(trial, outcome);
  log_.add(trial, outcome, values, draws_.are_inputs_fixed());
  add_samples(trial, outcome, values);
  samples_.add(trial, without_excused(trial, outcome, values));
}

void Check::log(const WrongCount& count) { (draws_.are_inputs_fixed() ? log_.fixed : log_.random) += count; }

bool Check::catch_backend_error(const std::function<void()>& steps) {
  draws_.start_steps();
  try {
    steps();
  } catch (const NoResult& refusal) {
    record(refusal);
  }
  return result_.fields().status != Status::Crash && result_.fields().status != Status::Timeout;
}

void Check::record(const NoResult& refusal) {
  spoiled_ |= refusal.kind == NoResult::Kind::Spoiled;
  const FailureCount* error = result_.add_refusal(refusal, draws_.are_inputs_fixed());
  if (error == nullptr) return;
  const auto cause = std::ranges::find_if(
      log_.entries, [&](const KnownFailure* entry) { return lists_error(*entry, *error); });
  log_.add_error(cause == log_.entries.end() ? nullptr : *cause, draws_.are_inputs_fixed());
  errors_.add(error->name);
}

void Check::count(const Tally& tally) {
  result_.count(tally, draws_.are_inputs_fixed());
  announce();
}

bool Check::expect_true(bool is_right, const std::string& otherwise) {
  result_.count_claim(is_right);
  if (!is_right) record(NoResult(NoResult::Kind::Failed, otherwise));
  return is_right;
}

void Check::count_sweep(const Tally& tally, std::uint64_t by_digest) {
  result_.count_by_digest(by_digest);
  count(tally);
}

void Check::record_out_of_bounds_write(const std::string& stray_write) {
  if (!stray_write.empty()) result_.add_out_of_bounds_write(stray_write);
  announce();
}

// With a known failure, only the end of the case shows whether its pins cover the mismatch.
void Check::announce() {
  if (failed() && (checked_entries_.empty() || result_.fields().strayed) && !std::exchange(announced_, true))
    context_.failing(result());
}

void Check::offer(Counterexample witness) {
  if (!result_.fields().witness) result_.fields().witness = std::move(witness);
}

void Check::illustrate(Picture expected, Picture actual) {
  if (!pictures_) pictures_ = {std::move(expected), std::move(actual)};
}

bool Check::try_simpler(const std::function<void(Check&)>& steps) {
  if (surveys_for_ != nullptr) return false;
  Check simpler = scratch(context_);
  simpler.log_.entries = log_.entries;
  steps(simpler);
  if (!simpler.failed() || (failure_ && !simpler.failure_)) return false;
  failure_ = std::move(simpler.failure_);
  pictures_ = std::move(simpler.pictures_);
  result_.fields().witness = std::move(simpler.result_.fields().witness);
  return true;
}

CaseResult Check::result() const {
  CaseResult now = result_.build(draws_.has_drawn());
  if (failure_) {
    now.witness = counterexample_of(*failure_);
    now.trial = case_text(failure_->trial);
  }
  if (!log_.has_wrong_values() && !log_.survey) return now;
  WrongValues wrong{.fixed = log_.fixed.fingerprint.text(), .errors = errors_.all(), .faults = faults_};
  if (draws_.has_drawn()) wrong.random = log_.random.fingerprint.text();
  if (log_.survey) wrong.survey = log_.survey->fingerprint.text();
  now.wrong = std::move(wrong);
  return now;
}

}  // namespace lockstep
