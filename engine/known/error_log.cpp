#include "engine/known/error_log.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/known/error_probes.hpp"

namespace lockstep {

bool ErrorLog::has(const std::string& error) const {
  return std::ranges::any_of(errors_, [&](const SeenError& one) { return glob_matches(one.glob, error); });
}

bool ErrorLog::describe(const Trial& trial, const NoResult& refusal, const Attempt& attempt, SeenError seen) {
  const std::string error = first_line(refusal.what());
  if (seen.triggers.empty() && has(error)) return false;
  seen.glob = error_glob(
      error, refusal.kind == NoResult::Kind::Failed ? numbers_from_inputs(trial, error, attempt) : Numbers());
  errors_.push_back(std::move(seen));
  return true;
}

void ErrorLog::add(const std::string& headline) {
  if (!has(headline)) errors_.push_back({error_glob(headline)});
}

void ErrorLog::set_counterexample(const std::string& error, const std::string& case_text) {
  for (SeenError& seen : errors_) {
    if (glob_matches(seen.glob, error)) seen.witness = case_text;
  }
}

void require_erratic(const Trial& trial, const NoResult& refusal, const Attempt& attempt) {
  // An error that comes nine times in ten lasts through them all less than once in 10^11 launches.
  constexpr unsigned kTries = 256;
  for (unsigned n = 0; n < kTries; ++n) {
    if (error_of(trial, attempt).empty()) return;
  }
  throw NoResult(NoResult::Kind::Failed, fmt::format("on every try: {}", refusal.what()));
}

}  // namespace lockstep
