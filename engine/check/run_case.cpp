// One case from start to end: its steps, then known or new, then reduction, diagnosis and its record.

#include "engine/check/run_case.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/text.hpp"
#include "engine/check/check.hpp"
#include "engine/known/apply_expectations.hpp"
#include "engine/known/error_probes.hpp"
#include "engine/known/survey.hpp"
#include "engine/reduce/reducer.hpp"
#include "formats/cases/case_text.hpp"

namespace lockstep {
namespace {

constexpr unsigned kMostCompiles = 40;

// A program that the backend lacks must not hide a later one that it fails to compile.
void require_all(const std::vector<Program>& programs, Backend& backend) {
  std::optional<NoResult> lack;
  for (const Program& program : programs) {
    try {
      backend.require(program);
    } catch (const NoResult& refusal) {
      if (is_failure(status_for(refusal.kind))) throw;
      lack = refusal;
    }
  }
  if (lack) throw NoResult(*lack);
}

}  // namespace

class CaseRunner {
 public:
  CaseRunner(const Case& subject, const RunContext& context)
      : subject_(subject), context_(context), check_(subject.id, context) {}

  CaseRun run() {
    if (check_.catch_backend_error([&] { take_steps(); })) check_.catch_backend_error([&] { follow_up(); });
    CaseResult result = with_expectations();
    if (context_.known != nullptr) context_.known->check_support(subject_, result);
    if (is_failure(result.status)) {
      if (check_.pictures_) write_pictures(*check_.pictures_, context_.folder, result);
      result.diagnosis = diagnosis();
      result.plot = check_.samples_.plot();
    }
    return {result, check_.spoiled_, std::move(check_.failure_)};
  }

 private:
  void take_steps() {
    if (!context_.backend.runs() && subject_.kind == CaseKind::Programs) {
      require_all(subject_.programs_under(context_.seed), context_.backend);
      check_.result_.fields().status = Status::Compiled;
      return;
    }
    listed_ = check_.still_failing(
        [&](const KnownFailure& entry) { return any_glob_matches(entry.cases, subject_.id); });
    // What excuses a drawn program depends on the program.
    if (!subject_.drawn) check_.log_.entries = listed_;
    subject_.run(check_);
  }

  [[nodiscard]] bool needs_a_survey() const {
    // Whoever watches the trials wants only those that the case asked for, and makes no record.
    if (subject_.drawn || subject_.kind != CaseKind::Programs || context_.watch) return false;
    const FailureLog& log = check_.log_;
    return log.has_unbounded_values() || log.random.unexcused_errors != 0 ||
           std::ranges::any_of(listed_, [&](const KnownFailure* entry) {
             const Origin origin = context_.known->origin();
             return (origin != Origin::ShippedForAnother &&
                     !entry->pins_for(subject_.id, kSurveyInputs).empty()) ||
                    (origin == Origin::User && entry->pins_too_little() &&
                     log.random.by_entry.contains(entry));
           });
  }

  void survey() {
    if (const std::optional<Program>& program = check_.surveyed_program_)
      check_.survey({.program = *program, .inputs = std::vector<Column>(program->inputs.size())});
    if (!check_.draws_.has_drawn() || subject_.alone) return;
    for (const std::uint64_t seed : kSurveySeeds) check_.log_.add_to_survey(check_.run_under(seed, subject_));
  }

  // An error has no region and no rate. So where no survey pins it, a seed that is pinned must.
  void run_under_a_pinned_seed() {
    for (const KnownFailure* entry : listed_) {
      if (entry->errors.empty() || !check_.log_.random.by_entry.contains(entry)) continue;
      const std::vector<std::uint64_t> seeds = entry->seeds_pinned_for(subject_.id);
      if (seeds.empty() || std::ranges::count(seeds, context_.seed) != 0) continue;
      under_other_seeds_[seeds[0]] = check_.run_under(seeds[0], subject_).fingerprint.text();
      return;
    }
  }

  void follow_up() {
    if (needs_a_survey()) {
      survey();
    } else if (!subject_.drawn && subject_.kind == CaseKind::Programs) {
      run_under_a_pinned_seed();
    }
    const CaseResult so_far = with_expectations();
    const bool is_incomplete =
        std::ranges::count(so_far.known, KnownOutcome::State::Incomplete, &KnownOutcome::state) != 0;
    if (so_far.status == Status::Known && !is_incomplete) return;
    if (check_.failure_) {
      reduce_and_gather_evidence(*check_.failure_);
    } else if (check_.errors_.first_refused) {
      reduce_error(*check_.errors_.first_refused);
    }
    if (check_.log_.has_unbounded_values() && !context_.watch) describe_fault();
  }

  void reduce_and_gather_evidence(Failure& failure) {
    const Attempt attempt = [&](const Trial& trial) {
      const Outcome outcome = check_.attempt(trial);
      return without_excused(trial, outcome, check_.log_.examine(trial, outcome));
    };
    // A drawn program has been reduced already, around what excuses it. Any other is what its case is about,
    // and stays as it is, unless it is too long for a cause to be found.
    const bool is_long = failure.trial.program.statements.size() > 1;
    const FailureTest test =
        has_a_mismatch([&](const Trial& trial) { return unless_refused(trial, attempt); });
    if (!subject_.drawn &&
        reduce(failure, is_long ? all_passes() : input_passes(), test, kMostCompiles).ran_out)
      check_.note(std::string(kReducerRanOut));
    check_.samples_.complete(failure, subject_.drawn != nullptr || is_long, attempt);
  }

  // An error has no element to blame, but most are the program's and show on any one.
  void reduce_error(const Trial& whole) {
    const Attempt attempt = [&](const Trial& trial) { return check_.attempt(trial); };
    std::string error;
    const FailureTest ends_in_an_error = [&](const Trial& trial) {
      const std::string found = error_of(trial, attempt);
      const bool is_alike = !found.empty() && check_.errors_.has(found);
      if (is_alike) error = found;
      return is_alike ? std::optional(Outcome()) : std::nullopt;
    };
    const std::optional<Trial> launched =
        without_undefined(whole, answer(whole, context_.dialect), context_.dialect);
    Failure failure{launched.value_or(whole)};
    // Where each new length costs a compile, one try is all that the case can afford.
    const std::span<const ReducerPass> passes = shape_passes();
    reduce(failure, context_.budget.compiles_each_shape ? passes.first(1) : passes, ends_in_an_error);
    if (error.empty() && !ends_in_an_error(failure.trial)) return;
    check_.result_.fields().trial = case_text(failure.trial);
    check_.errors_.set_counterexample(error, check_.result_.fields().trial);
  }

  void describe_fault() {
    SeenFault fault = check_.log_.fault(diagnosis());
    if (check_.failure_) fault.witness = check_.result().trial;
    check_.pin_counterexample(fault, false);
    check_.add_fault(std::move(fault));
  }

  const std::optional<Diagnosis>& diagnosis() {
    if (!diagnosis_) diagnosis_ = check_.samples_.diagnosis();
    return diagnosis_;
  }

  [[nodiscard]] CaseResult with_expectations() const {
    CaseResult result = check_.result();
    // How many programs are drawn in a given time is chance.
    if (result.wrong && subject_.drawn && context_.budget.duration.count() > 0) result.wrong->random.clear();
    if (context_.known == nullptr) return result;
    apply_expectations(result, {check_.log_, check_.checked_entries_, *context_.known, subject_,
                                context_.seed, under_other_seeds_});
    return result;
  }

  const Case& subject_;
  const RunContext& context_;
  Check check_;
  Entries listed_;
  std::map<std::uint64_t, std::string> under_other_seeds_;
  std::optional<Diagnosis> diagnosis_;
};

CaseRun run_case(const Case& subject, const RunContext& context) {
  const auto start = std::chrono::steady_clock::now();
  CaseRun run = CaseRunner(subject, context).run();
  run.result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return run;
}

}  // namespace lockstep
