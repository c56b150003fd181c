#include "engine/repro/failure_file.hpp"

#include <algorithm>

namespace lockstep {
namespace {

constexpr std::uint64_t kMostObserved = 64;

}  // namespace

CaseFile case_file_for(const Failure& failure) {
  CaseFile file{.trial = failure.trial};
  if (failure.outcome.verdict.mismatches.empty()) return file;
  const Mismatch& first = failure.outcome.verdict.mismatches[0];
  const Accepted& accepted = failure.outcome.expected.outputs[first.output];
  const Column& actual = failure.outcome.actual[first.output];
  const auto can_say = [&](std::uint64_t i) {
    return accepted.is_judged(i / accepted.components) && actual[i] <= mask_of(accepted.type);
  };
  const std::uint64_t wrong = (first.element * accepted.components) + first.component;
  if (!can_say(wrong)) return file;
  file.output = first.output;
  for (file.at = wrong; file.at != 0 && wrong - file.at < kMostObserved / 2 && can_say(file.at - 1);)
    --file.at;
  for (std::uint64_t i = file.at; i < std::min(actual.size(), file.at + kMostObserved) && can_say(i); ++i)
    file.observed.push_back(actual[i]);
  return file;
}

}  // namespace lockstep
