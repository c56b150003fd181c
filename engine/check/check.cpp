#include "engine/check/check.hpp"

#include <algorithm>
#include <utility>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "engine/known/error_probes.hpp"
#include "engine/known/survey.hpp"
#include "engine/trial/witness.hpp"
#include "formats/cases/case_text.hpp"

namespace lockstep {
namespace {

// An error that comes nine times in ten lasts through them all less than once in 10^11 launches.
constexpr unsigned kTriesOfAnErraticError = 256;

std::string witness_text(const Failure& failure) {
  const Trial& trial = failure.trial;
  if (!trial.is_dense() || (!trial.layouts.empty() && trial.shape.size() != 1)) return "";
  if (element_count(trial.shape) == 0) return "";  // which no case file can say
  return case_text(trial.program, failure.outcome.verdict.mismatches.front().output, trial.inputs,
                   element_count(trial.shape));
}

bool takes_only_arrays(const Trial& trial) {
  return std::ranges::count(trial.program.inputs, Form::Array, &Input::form) == std::ssize(trial.inputs);
}

}  // namespace

Status status_for(NoResult::Kind kind) {
  using enum NoResult::Kind;
  switch (kind) {
    case Unsupported: return Status::Unsupported;
    case Skipped: return Status::Skipped;
    case Failed: return Status::Fail;
    case TimedOut: return Status::Timeout;
    case Crashed:
    case Spoiled: break;
  }
  return Status::Crash;
}

std::uint64_t random_of(const std::string& id, std::uint64_t seed, std::uint64_t n) {
  return random_bits(hash64(id, seed), n);
}

Check::Check(const std::string& id, const Bench& bench) : bench_(bench), result_{.id = id} {}

Outcome Check::attempt(const Trial& trial) const {
  const auto run = [&](const Trial& one) {
    return run_trial(one, bench_.backend, bench_.dialect, bench_.threads);
  };
  return bench_.watch ? bench_.watch(trial, run) : run(trial);
}

Outcome Check::expect(const Trial& trial) {
  offer_for_survey(trial);
  Outcome outcome;
  try {
    outcome = attempt(trial);
  } catch (const NoResult& refusal) {
    if (refusal.kind == NoResult::Kind::Failed && !refused_) refused_ = trial;
    if (refusal.kind == NoResult::Kind::Failed && !is_aside_ && !bench_.watch) examine_error(trial, refusal);
    throw;
  }
  take(trial, outcome);
  return outcome;
}

void Check::examine_error(const Trial& trial, const NoResult& refusal) {
  const Trouble error{first_line(refusal.what())};
  const auto cause = std::ranges::find_if(log_.entries, [&](const KnownFailure* entry) {
    return !entry->pins.empty() && lists_error(*entry, error);
  });
  if (cause == log_.entries.end()) {
    if (!inputs_are_fixed_) describe_error(trial, refusal);
    return;
  }
  // A case has too few launches for its count of errors to show that an erratic one has become steady.
  if (!(*cause)->is_erratic() || (*cause)->has_a_digest_for(result_.id)) return;
  const Attempt again = [&](const Trial& one) { return attempt(one); };
  for (unsigned n = 0; n < kTriesOfAnErraticError; ++n) {
    if (error_of(trial, again).empty()) return;
  }
  throw NoResult(NoResult::Kind::Failed, fmt::format("on every try: {}", refusal.what()));
}

void Check::offer_for_survey(const Trial& trial) {
  if (!std::exchange(was_offered_a_program_, true) && can_be_surveyed(trial) && takes_only_arrays(trial))
    surveyed_program_ = trial.program;
}

bool Check::has_described(const std::string& error) const {
  return std::ranges::any_of(errors_, [&](const SeenError& one) { return glob_matches(one.glob, error); });
}

bool Check::describe_error(const Trial& trial, const NoResult& refusal, SeenError seen) {
  const std::string error = first_line(refusal.what());
  if (seen.triggers.empty() && has_described(error)) return false;
  const Numbers varying =
      refusal.kind == NoResult::Kind::Failed
          ? numbers_from_inputs(trial, error, [&](const Trial& one) { return attempt(one); })
          : Numbers();
  seen.glob = error_glob(error, varying);
  errors_.push_back(std::move(seen));
  return true;
}

void Check::add_samples(const Trial& trial, const Outcome& outcome, std::span<const WrongValue> values) {
  if (surveys_for_ == nullptr) log_.add_samples(trial, outcome, values, !inputs_are_fixed_);
  if (surveys_for_ != nullptr && !inputs_are_fixed_)
    surveys_for_->log_.add_samples(trial, outcome, values, true);
}

void Check::take(const Trial& trial, const Outcome& outcome) {
  offer_for_survey(trial);
  const std::vector<WrongValue> values = log_.examine(trial, outcome);
  if (!is_aside_ || surveys_for_ != nullptr) add_samples(trial, outcome, values);
  take(trial, outcome, values);
}

void Check::take(const Trial& trial, const Outcome& outcome, std::span<const WrongValue> values) {
  for (std::size_t kind = 0; kind < kClasses; ++kind) {
    if (outcome.verdict.tally.by_class.at(kind) != 0 && examples_.at(kind).empty())
      examples_.at(kind) = example_of(trial, simplest_mismatch(trial, outcome, ClassSet().set(kind)));
  }
  log_.add(trial, outcome, values, inputs_are_fixed_);
  if (!std::ranges::all_of(values, &WrongValue::is_excused)) {
    const Outcome news = without_excused(trial, outcome, values);
    if (!failure_) failure_ = {trial, news};
    if (!is_aside_) dossier_.add(trial, news);
  }
  // The texture unit's bounds are distances, near zero too, so an error in ULP would say nothing.
  if (const WorstError& worst = outcome.verdict.worst; worst.ulp >= 0 && root_of(trial.program) == nullptr)
    measure(worst.ulp, show_operands(trial, worst.element));
  count(outcome.verdict.tally);
  mind(outcome.stray);
}

void Check::log(const Trial& trial, const Outcome& outcome) {
  const std::vector<WrongValue> values = log_.examine(trial, outcome);
  log_.add(trial, outcome, values, inputs_are_fixed_);
  add_samples(trial, outcome, values);
  dossier_.add(trial, without_excused(trial, outcome, values));
}

void Check::log(const WrongCount& count) { (inputs_are_fixed_ ? log_.fixed : log_.random) += count; }

Check Check::aside() const {
  Check other(result_.id, bench_);
  other.announced_ = other.is_aside_ = true;
  return other;
}

void Check::survey(const Trial& like) {
  std::optional<Failure> found = log_.run_survey(like, [&](const Trial& trial) { return attempt(trial); });
  if (!failure_ && !result_.witness) failure_ = std::move(found);
}

WrongCount Check::run_under(std::uint64_t seed, const Case& subject) {
  Bench bench = bench_;
  bench.seed = seed;
  Check other(result_.id, bench);
  other.announced_ = other.is_aside_ = true;
  other.surveys_for_ = this;
  other.log_.entries = log_.entries;
  other.survive([&] { subject.run(other); });
  if (other.spoiled_) throw NoResult(NoResult::Kind::Spoiled, other.result_.message);
  if (!failure_ && !result_.witness) failure_ = std::move(other.failure_);
  return other.log_.random;
}

CaseResult Check::run_witness(const CaseFile& file, bool with_survey) const {
  Check witness = aside();
  witness.survive([&] {
    const Trial trial = trial_of(file);
    witness.expect(trial);
    if (with_survey && witness.failed() && can_be_surveyed(trial)) witness.survey(trial);
  });
  if (witness.spoiled_) throw NoResult(NoResult::Kind::Spoiled, witness.result_.message);
  return witness.result();
}

// A trial that is written down may differ from the one that failed, so what it gives is found by running it.
void Check::pin_witness(SeenFault& fault, bool with_survey) const {
  if (fault.witness.empty()) return;
  const CaseResult again = run_witness(parse_case_text(fault.witness), with_survey);
  if (again.mismatched == 0 || !again.wrong) {
    fault.witness.clear();
    return;
  }
  fault.witness_values = again.wrong->fixed;
  fault.witness_survey = again.wrong->survey;
}

SeenFault Check::add_fault(const Failure& smallest, std::span<const Trial> others) {
  Check alone = aside();
  alone.log(smallest.trial, smallest.outcome);
  alone.dossier_.complete(smallest, true, [&](const Trial& trial) { return attempt(trial); });
  alone.survey(smallest.trial);
  for (const Trial& other : others) alone.survey(other);
  SeenFault fault = alone.log_.fault(alone.dossier_.diagnosis());
  fault.witness = witness_text(smallest);
  pin_witness(fault, true);
  return faults_.emplace_back(std::move(fault));
}

Entries Check::standing(const std::function<bool(const KnownFailure&)>& wanted) {
  Entries entries;
  if (bench_.known == nullptr) return entries;
  const auto run = [&](const CaseFile& file, bool with_survey) { return run_witness(file, with_survey); };
  for (const Excuse* one : bench_.known->excuses(wanted, run)) {
    if (std::ranges::count(excuses_, one) == 0) excuses_.push_back(one);
    if (one->state == Excuse::State::StillFails) entries.push_back(one->entry);
  }
  return entries;
}

bool Check::survive(const std::function<void()>& steps) {
  inputs_are_fixed_ = true;
  try {
    steps();
  } catch (const NoResult& refusal) {
    record(refusal);
  }
  return result_.status != Status::Crash && result_.status != Status::Timeout;
}

void Check::record(const NoResult& refusal) {
  const Status status = status_for(refusal.kind);
  if (status == Status::Crash || status == Status::Timeout || !is_failure(result_.status))
    result_.status = status;
  const std::string headline = first_line(refusal.what());
  if (result_.message.find(headline) == std::string::npos) note(refusal.what());
  if (refusal.kind == NoResult::Kind::Spoiled) {
    spoiled_ = true;
    note("the error is sticky, so later cases run in a new process");
  }
  result_.lacks |= status == Status::Unsupported;
  result_.programs_lacked += status == Status::Unsupported ? 1 : 0;
  if (!is_failure(status)) return;
  auto same = std::ranges::find(result_.errors, headline, &Trouble::name);
  if (same == result_.errors.end()) same = result_.errors.insert(same, {headline});
  ++same->count;
  same->on_fixed_inputs += inputs_are_fixed_ ? 1 : 0;
  const auto cause = std::ranges::find_if(
      log_.entries, [&](const KnownFailure* entry) { return lists_error(*entry, *same); });
  log_.add_error(cause == log_.entries.end() ? nullptr : *cause, inputs_are_fixed_);
  if (!has_described(headline)) errors_.push_back({error_glob(headline)});
}

void Check::count(const Tally& tally) {
  tally_ += tally;
  if (inputs_are_fixed_) on_fixed_inputs_ += tally;
  announce();
}

bool Check::holds(bool is_right, const std::string& otherwise) {
  ++tally_.judged;
  if (is_right) return true;
  ++tally_.mismatched;
  record(NoResult(NoResult::Kind::Failed, otherwise));
  return false;
}

void Check::count_sweep(const Tally& tally, std::uint64_t by_digest) {
  result_.by_digest = result_.by_digest.value_or(0) + by_digest;
  count(tally);
}

void Check::measure(double error_in_ulp, std::vector<ShownValue> operands) {
  if (!result_.worst || error_in_ulp > result_.worst->ulp)
    result_.worst = {error_in_ulp, std::move(operands)};
}

void Check::mind(const std::string& stray_write) {
  if (!stray_write.empty() && !std::exchange(result_.strayed, true)) note("the kernel " + stray_write);
  announce();
}

// With a known failure, only the end of the case shows whether its pins cover the mismatch.
void Check::announce() {
  if (failed() && (excuses_.empty() || result_.strayed) && !std::exchange(announced_, true))
    bench_.failing(result());
}

void Check::offer(Witness witness) {
  if (!result_.witness) result_.witness = std::move(witness);
}

void Check::note(const std::string& line) { result_.message += result_.message.empty() ? line : '\n' + line; }

void Check::illustrate(Picture expected, Picture actual) {
  if (!pictures_) pictures_.emplace(std::move(expected), std::move(actual));
}

bool Check::narrow(const std::function<void(Check&)>& steps) {
  if (surveys_for_ != nullptr) return false;
  Check simpler = aside();
  simpler.log_.entries = log_.entries;
  steps(simpler);
  if (!simpler.failed() || (failure_ && !simpler.failure_)) return false;
  failure_ = std::move(simpler.failure_);
  pictures_ = std::move(simpler.pictures_);
  result_.witness = std::move(simpler.result_.witness);
  return true;
}

std::uint64_t Check::random() {
  inputs_are_fixed_ = false;
  return random_of(result_.id, bench_.seed, drawn_++);
}

WrongValues Check::wrong_values() const {
  WrongValues wrong{.fixed = log_.fixed.fingerprint.text(), .errors = errors_, .faults = faults_};
  if (drawn_ != 0) wrong.random = log_.random.fingerprint.text();
  if (log_.survey) wrong.survey = log_.survey->fingerprint.text();
  return wrong;
}

CaseResult Check::result() const {
  CaseResult now = result_;
  now.judged = tally_.judged;
  now.allowed = tally_.allowed;
  now.unjudged = tally_.unjudged;
  now.mismatched = tally_.mismatched;
  now.seeded = drawn_ != 0;
  if (now.seeded) now.judged_on_fixed_inputs = on_fixed_inputs_.judged;
  if (failure_) {
    now.witness = witness_of(*failure_);
    now.trial = witness_text(*failure_);
  }
  if (log_.has_wrong_values() || log_.survey) now.wrong = wrong_values();
  for (std::size_t kind = 0; kind < kClasses; ++kind) {
    if (const std::uint64_t count = tally_.by_class.at(kind); count != 0)
      now.by_class.push_back(
          {class_names()[kind], count, on_fixed_inputs_.by_class.at(kind), examples_.at(kind)});
  }
  if (tally_.mismatched != 0 || now.strayed) {
    if (!is_failure(now.status)) now.status = Status::Fail;
  } else if (now.status == Status::Pass && tally_.judged == 0) {
    now.status = Status::Unsupported;
    const std::string why =
        tally_.unjudged == 0 ? "the dialect leaves every input undefined" : "no value could be judged";
    now.message.insert(0, now.message.empty() ? why : why + '\n');
  }
  return now;
}

}  // namespace lockstep
