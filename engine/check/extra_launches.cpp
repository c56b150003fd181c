// The launches that a Check makes beyond those that its case asks for.

#include <algorithm>
#include <utility>

#include "engine/check/check.hpp"
#include "engine/known/survey.hpp"
#include "formats/cases/case_text.hpp"

namespace lockstep {

void Check::survey(const Trial& like) {
  std::optional<Failure> found = log_.run_survey(like, attempts());
  if (!failure_ && !result_.fields().witness) failure_ = std::move(found);
}

WrongCount Check::run_under(std::uint64_t seed, const Case& subject) {
  RunContext context = context_;
  context.seed = seed;
  Check other = scratch(context);
  other.surveys_for_ = this;
  other.log_.entries = log_.entries;
  other.catch_backend_error([&] { subject.run(other); });
  if (other.spoiled_) throw NoResult(NoResult::Kind::Spoiled, other.result_.fields().message);
  if (!failure_ && !result_.fields().witness) failure_ = std::move(other.failure_);
  return other.log_.random;
}

CaseResult Check::run_counterexample(const CaseFile& file, bool with_survey) const {
  Check witness = scratch(context_);
  witness.catch_backend_error([&] {
    const Trial& trial = file.trial;
    witness.expect(trial);
    if (with_survey && witness.failed() && can_be_surveyed(trial)) witness.survey(trial);
  });
  if (witness.spoiled_) throw NoResult(NoResult::Kind::Spoiled, witness.result_.fields().message);
  return witness.result();
}

// A trial that is written down may differ from the one that failed, so what it gives is found by running it.
void Check::pin_counterexample(SeenFault& fault, bool with_survey) const {
  if (fault.witness.empty()) return;
  const CaseResult again = run_counterexample(parse_case_text(fault.witness), with_survey);
  if (again.mismatched == 0 || !again.wrong) {
    fault.witness.clear();
    return;
  }
  fault.witness_values = again.wrong->fixed;
  fault.witness_survey = again.wrong->survey;
}

SeenFault Check::add_fault(const Failure& smallest, std::span<const Trial> others) {
  Check alone = scratch(context_);
  alone.log(smallest.trial, smallest.outcome);
  alone.samples_.complete(smallest, true, attempts());
  alone.survey(smallest.trial);
  for (const Trial& other : others) alone.survey(other);
  SeenFault fault = alone.log_.fault(alone.samples_.diagnosis());
  fault.witness = case_text(smallest.trial);
  pin_counterexample(fault, true);
  return faults_.emplace_back(std::move(fault));
}

Entries Check::still_failing(const std::function<bool(const KnownFailure&)>& wanted) {
  Entries entries;
  if (context_.known == nullptr) return entries;
  const auto run = [&](const CaseFile& file, bool with_survey) {
    return run_counterexample(file, with_survey);
  };
  for (const KnownFailureCheck* one : context_.known->excuses(wanted, run)) {
    if (std::ranges::count(checked_entries_, one) == 0) checked_entries_.push_back(one);
    if (one->state == KnownFailureState::StillFails) entries.push_back(one->entry);
  }
  return entries;
}

}  // namespace lockstep
