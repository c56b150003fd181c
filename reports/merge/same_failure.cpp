#include "reports/merge/same_failure.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "formats/expectations/error_globs.hpp"
#include "formats/expectations/fingerprint.hpp"
#include "formats/expectations/region.hpp"
#include "reports/json.hpp"

namespace lockstep::merge {
namespace {

bool is_an_error(const Reason& reason) { return reason.causes.empty() && !reason.is_vague; }

bool has_another_cause(const Reason& now, const Reason& before, Status status) {
  if (status == Status::Fail && is_an_error(now) != is_an_error(before)) return true;
  return !now.causes.empty() && !before.causes.empty() &&
         std::ranges::find_first_of(now.causes, before.causes, {}, &Cause::id, &Cause::id) ==
             now.causes.end();
}

// A crash may have only its message.
std::vector<FailureCount> errors_of(const Failure& failure, const Names& names) {
  const Reason& reason = names.reasons()[failure.reason];
  return failure.symptoms->errors.empty() && is_an_error(reason) ? std::vector<FailureCount>{{reason.text}}
                                                                 : failure.symptoms->errors;
}

bool has_another_error(const std::vector<FailureCount>& now, const std::vector<FailureCount>& before,
                       const std::vector<SeenError>& drafted) {
  std::vector<std::string> globs;
  for (const SeenError& error : drafted) globs.push_back(error.glob);
  for (const FailureCount& error : before) globs.push_back(error_glob(error.name));
  const auto on_fixed_inputs = [](const std::vector<FailureCount>& errors) {
    std::uint64_t count = 0;
    for (const FailureCount& error : errors) count += error.on_fixed_inputs;
    return count;
  };
  return on_fixed_inputs(now) > on_fixed_inputs(before) ||
         !std::ranges::all_of(now,
                              [&](const FailureCount& error) { return any_glob_matches(globs, error.name); });
}

bool can_be_compared(const std::string& now, const std::string& before) {
  return !now.empty() && !before.empty() && !varies(now) && !varies(before);
}

// Of an erratic failure, only the counts say anything.
bool differ(const std::string& now, const std::string& before) {
  if (now.empty() || before.empty() || can_be_compared(now, before))
    return can_be_compared(now, before) && now != before;
  return !is_within_chance(static_cast<double>(count_in(now)), static_cast<double>(count_in(before)));
}

// Whether an entry that was drafted from the baseline's faults would excuse this one, of `count` wrong
// values.
bool is_covered(const SeenFault& now, double count, const std::vector<SeenFault>& before) {
  std::vector<Region> regions;
  for (const SeenFault& old : before) {
    if (now.witness == old.witness &&
        (differ(now.witness_values, old.witness_values) || differ(now.witness_survey, old.witness_survey)))
      return false;
    const bool fails_the_survey_alike =
        now.operations == old.operations && count_in(now.witness_survey) != 0 &&
        can_be_compared(now.witness_survey, old.witness_survey) && now.witness_survey == old.witness_survey;
    if (fails_the_survey_alike || std::ranges::find_first_of(now.models, old.models) != now.models.end())
      return true;
    for (const std::string& text : old.regions) regions.push_back(parse_region(text));
  }
  return !now.extents.empty() && std::ranges::all_of(now.extents, [&](const std::string& text) {
    const Region seen = parse_region(text);
    return std::ranges::any_of(regions, [&](const Region& region) {
      return region.contains(seen) && (seen.rate == 0 || region.allows_count(count, count / seen.rate));
    });
  });
}

bool has_the_same_values(const WrongValues& now, const WrongValues& before, bool has_same_seed) {
  if (differ(now.fixed, before.fixed) || differ(now.survey, before.survey) ||
      (has_same_seed && differ(now.random, before.random)))
    return false;
  const bool is_pinned = now.random == Fingerprint::kNothingWrong ||
                         (has_same_seed && can_be_compared(now.random, before.random));
  if (can_be_compared(now.fixed, before.fixed) && is_pinned) return true;
  const auto count = static_cast<double>(count_in(now.random));
  return std::ranges::all_of(now.faults,
                             [&](const SeenFault& one) { return is_covered(one, count, before.faults); });
}

WrongValues wrong_values_of(const Failure& failure) {
  return failure.symptoms && !failure.symptoms->wrong.empty() ? parse_wrong_values(failure.symptoms->wrong)
                                                              : WrongValues();
}

bool is_same_failure(const Failure& now, const Failure& before, const Names& names) {
  if (now.status != before.status) return false;
  const bool has_same_cause =
      !has_another_cause(names.reasons()[now.reason], names.reasons()[before.reason], now.status);
  if (!now.symptoms || !before.symptoms) return has_same_cause;
  const Failure::Symptoms& is = *now.symptoms;
  const Failure::Symptoms& was = *before.symptoms;
  const WrongValues earlier = wrong_values_of(before);
  if ((is.strayed && !was.strayed) ||
      has_another_error(errors_of(now, names), errors_of(before, names), earlier.errors))
    return false;
  const bool has_same_seed = now.seed == before.seed;
  if (!is.wrong.empty() && !was.wrong.empty()) {
    WrongValues latest = wrong_values_of(now);
    if (!is.seeded) latest.random = std::string(Fingerprint::kNothingWrong);
    return has_the_same_values(latest, earlier, has_same_seed && is.seeded);
  }
  // The first release's reports have only counts.
  return has_same_cause && is.on_fixed_inputs <= was.on_fixed_inputs &&
         (is.mismatched <= was.mismatched || (is.seeded && !has_same_seed));
}

}  // namespace

bool EarlierFailures::cover(const FailedCase& one) {
  const auto is_same = [&](const FailedCase& other) {
    return is_same_failure(names_.failures()[one.failure], names_.failures()[other.failure], names_);
  };
  return std::ranges::any_of(std::ranges::equal_range(failures_, one.id, {}, &FailedCase::id), is_same) ||
         cover_together(one);
}

// Another seed may meet, in this case, a fault that the baseline's seed met only in others.
bool EarlierFailures::cover_together(const FailedCase& one) {
  const Failure& now = names_.failures()[one.failure];
  if (failures_.empty() || now.status != Status::Fail || !now.symptoms || !now.symptoms->seeded ||
      now.symptoms->strayed || now.symptoms->wrong.empty())
    return false;
  const WrongValues latest = wrong_values_of(now);
  // A run that draws for a time may get further under the same seed.
  if (pool().seeds.contains(now.seed) && !latest.random.empty()) return false;
  WrongValues earlier{.fixed = std::string(Fingerprint::kNothingWrong)};
  std::vector<FailureCount> errors;
  if (const auto own = std::ranges::equal_range(failures_, one.id, {}, &FailedCase::id); !own.empty()) {
    const Failure& before = names_.failures()[own.front().failure];
    earlier = wrong_values_of(before);
    if (earlier.fixed.empty()) return false;
    errors = before.symptoms->errors;
  }
  for (const SeenError& error : latest.errors) {
    const auto has_its_trigger = [&](const SeenError& old) {
      return !error.triggers.empty() && glob_matches(old.glob, error.glob) &&
             std::ranges::count(old.triggers, error.triggers[0]) != 0;
    };
    if (std::ranges::any_of(pool().errors, has_its_trigger)) earlier.errors.push_back(error);
  }
  for (const SeenFault& fault : latest.faults)
    std::ranges::copy(pool().faults[fault.operations], std::back_inserter(earlier.faults));
  return (now.symptoms->mismatched == 0 ? !now.symptoms->errors.empty() : !latest.faults.empty()) &&
         !has_another_error(now.symptoms->errors, errors, earlier.errors) &&
         has_the_same_values(latest, earlier, false);
}

EarlierFailures::Pool& EarlierFailures::pool() {
  if (pool_) return *pool_;
  Pool& pool = pool_.emplace();
  for (const FailedCase& one : failures_) {
    const Failure& failure = names_.failures()[one.failure];
    pool.seeds.insert(failure.seed);
    WrongValues wrong = wrong_values_of(failure);
    for (SeenFault& fault : wrong.faults) {
      if (!fault.operations.empty()) pool.faults[fault.operations].push_back(std::move(fault));
    }
    std::ranges::move(wrong.errors, std::back_inserter(pool.errors));
  }
  return pool;
}

}  // namespace lockstep::merge
