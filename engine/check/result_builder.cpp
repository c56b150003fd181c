#include "engine/check/result_builder.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "engine/trial/counterexample.hpp"
#include "engine/trial/simplest.hpp"

namespace lockstep {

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

void ResultBuilder::count(const Tally& tally, bool is_fixed) {
  tally_ += tally;
  if (is_fixed) on_fixed_inputs_ += tally;
}

void ResultBuilder::count_claim(bool is_right) {
  ++tally_.judged;
  tally_.mismatched += is_right ? 0 : 1;
}

void ResultBuilder::add_examples(const Trial& trial, const Outcome& outcome) {
  for (std::size_t kind = 0; kind < kClasses; ++kind) {
    if (outcome.verdict.tally.by_class.at(kind) != 0 && examples_.at(kind).empty())
      examples_.at(kind) = example_of(trial, simplest_mismatch(trial, outcome, ClassSet().set(kind)));
  }
}

void ResultBuilder::measure(double error_in_ulp, std::vector<ShownValue> operands) {
  if (!result_.worst || error_in_ulp > result_.worst->ulp)
    result_.worst = {error_in_ulp, std::move(operands)};
}

void ResultBuilder::note(const std::string& line) {
  result_.message += result_.message.empty() ? line : '\n' + line;
}

void ResultBuilder::add_out_of_bounds_write(const std::string& description) {
  if (!std::exchange(result_.strayed, true)) note("the kernel " + description);
}

const FailureCount* ResultBuilder::add_refusal(const NoResult& refusal, bool is_fixed) {
  const Status status = status_for(refusal.kind);
  if (status == Status::Crash || status == Status::Timeout || !is_failure(result_.status))
    result_.status = status;
  const std::string headline = first_line(refusal.what());
  if (result_.message.find(headline) == std::string::npos) note(refusal.what());
  if (refusal.kind == NoResult::Kind::Spoiled)
    note("the error is sticky, so later cases run in a new process");
  result_.lacks |= status == Status::Unsupported;
  result_.programs_lacked += status == Status::Unsupported ? 1 : 0;
  if (!is_failure(status)) return nullptr;
  auto same = std::ranges::find(result_.errors, headline, &FailureCount::name);
  if (same == result_.errors.end()) same = result_.errors.insert(same, {headline});
  ++same->count;
  same->on_fixed_inputs += is_fixed ? 1 : 0;
  return &*same;
}

CaseResult ResultBuilder::build(bool is_seeded) const {
  CaseResult now = result_;
  now.judged = tally_.judged;
  now.allowed = tally_.allowed;
  now.unjudged = tally_.unjudged;
  now.mismatched = tally_.mismatched;
  now.seeded = is_seeded;
  if (now.seeded) now.judged_on_fixed_inputs = on_fixed_inputs_.judged;
  for (std::size_t kind = 0; kind < kClasses; ++kind) {
    if (const std::uint64_t count = tally_.by_class.at(kind); count != 0)
      now.by_class.push_back(
          {class_names()[kind], count, on_fixed_inputs_.by_class.at(kind), examples_.at(kind)});
  }
  if (tally_.mismatched != 0 || now.strayed) {
    if (!is_failure(now.status)) now.status = Status::Fail;
  } else if (now.status == Status::Pass && tally_.judged == 0) {
    now.status = Status::Unsupported;
    const std::string why = tally_.unjudged == 0 && tally_.allowed != 0
                                ? "the dialect leaves every input undefined"
                                : "no value could be judged";
    now.message.insert(0, now.message.empty() ? why : why + '\n');
  }
  return now;
}

}  // namespace lockstep
