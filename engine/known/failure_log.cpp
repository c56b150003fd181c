#include "engine/known/failure_log.hpp"

#include <algorithm>
#include <set>

#include "engine/known/survey.hpp"

namespace lockstep {
namespace {

// A survey ends early once it has this many wrong values, and has gone beyond the edges.
constexpr std::uint64_t kEnoughWrongValues = 1024;

void count_launch(WrongCount& count, std::uint64_t launch, const Trial& trial, const Outcome& outcome,
                  std::span<const WrongValue> values) {
  const bool is_by_launch = !trial.program.is_elementwise();
  count.all += is_by_launch ? 1 : static_cast<double>(outcome.verdict.tally.judged);
  count.add(values, is_by_launch);
  for (const auto& [wrong, entry, region] : values) {
    const Output& output = trial.program.outputs[wrong.output];
    count.fingerprint.add(launch, wrong.output, (wrong.element * output.components.size()) + wrong.component,
                          output.type(), wrong.actual);
  }
}

double rate_of(const WrongCount& count) { return count.unbounded / std::max(count.all, 1.0); }

}  // namespace

void WrongCount::add(std::span<const WrongValue> values, bool is_by_launch) {
  std::set<const Region*> counted;
  for (const WrongValue& value : values) {
    ++(value.is_excused() ? by_entry[value.entry] : unexcused_values);
    if ((value.region != nullptr || !value.is_bounded()) &&
        (!is_by_launch || counted.insert(value.region).second))
      ++(value.region != nullptr ? by_region[value.region] : unbounded);
  }
}

WrongCount& WrongCount::operator+=(const WrongCount& other) {
  fingerprint += other.fingerprint;
  unexcused_values += other.unexcused_values;
  unexcused_errors += other.unexcused_errors;
  for (const auto& [entry, count] : other.by_entry) by_entry[entry] += count;
  all += other.all;
  unbounded += other.unbounded;
  for (const auto& [region, count] : other.by_region) by_region[region] += count;
  return *this;
}

std::vector<WrongValue> FailureLog::examine(const Trial& trial, const Outcome& outcome) const {
  std::vector<WrongValue> values = wrong_values_in(outcome);
  if (!values.empty()) excuse(values, trial, outcome, entries, dialect_);
  return values;
}

void FailureLog::add(const Trial& trial, const Outcome& outcome, std::span<const WrongValue> values,
                     bool is_fixed) {
  count_launch(is_fixed ? fixed : random, launches_.at(is_fixed ? 1 : 0)++, trial, outcome, values);
}

void FailureLog::add_error(const KnownFailure* cause, bool is_fixed) {
  WrongCount& count = is_fixed ? fixed : random;
  count.fingerprint.add_error(launches_.at(is_fixed ? 1 : 0)++);
  ++(cause != nullptr ? count.by_entry[cause] : count.unexcused_errors);
}

void FailureLog::add_samples(const Trial& trial, const Outcome& outcome, std::span<const WrongValue> values,
                             bool is_random) {
  std::vector<Mismatch> unbounded;
  for (const WrongValue& value : values) {
    if (!value.is_bounded()) unbounded.push_back(value.mismatch);
  }
  // A statement's right launches cost little to keep, and show at which length its fault begins.
  if (!unbounded.empty() || has_unbounded_values() || !trial.program.is_elementwise())
    drafter_.add(trial, outcome, unbounded, is_random);
}

std::optional<Failure> FailureLog::run_survey(const Trial& like, const Attempt& attempt) {
  WrongCount count;
  std::optional<Failure> first;
  for (unsigned n = 0; n < 2 || count.fingerprint.count() < kEnoughWrongValues; ++n) {
    const std::optional<Trial> trial = survey_launch(like, n);
    if (!trial) break;
    try {
      const Outcome outcome = attempt(*trial);
      const std::vector<WrongValue> values = examine(*trial, outcome);
      count_launch(count, n, *trial, outcome, values);
      add_samples(*trial, outcome, values, false);
      if (!first && count.unexcused_values != 0) first = {*trial, without_excused(*trial, outcome, values)};
    } catch (const NoResult& refusal) {
      // A refusal of what the case never asked for is no finding of the case's.
      if (refusal.kind > NoResult::Kind::Failed) throw;
      break;
    }
  }
  if (!survey) add_to_survey(count);
  return first;
}

void FailureLog::add_to_survey(const WrongCount& count) {
  (survey ? *survey : survey.emplace()) += count;
  surveyed_rate_ = std::max(surveyed_rate_, rate_of(count));
}

SeenFault FailureLog::fault(const std::optional<Diagnosis>& diagnosis) const {
  return drafter_.fault(std::max(rate_of(random), surveyed_rate_), diagnosis);
}

}  // namespace lockstep
