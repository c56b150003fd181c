#include "reports/merge/same_failure.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "oracles/known/error_globs.hpp"
#include "oracles/known/fingerprint.hpp"
#include "oracles/known/region.hpp"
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
std::vector<Trouble> errors_of(const Failure& failure, const Names& names) {
  const Reason& reason = names.reasons()[failure.reason];
  return failure.symptoms->errors.empty() && is_an_error(reason) ? std::vector<Trouble>{{reason.text}}
                                                                 : failure.symptoms->errors;
}

bool has_another_error(const std::vector<Trouble>& now, const std::vector<Trouble>& before,
                       const std::vector<SeenError>& drafted) {
  std::vector<std::string> globs;
  for (const SeenError& error : drafted) globs.push_back(error.glob);
  for (const Trouble& error : before) globs.push_back(error_glob(error.name, false));
  const auto on_fixed_inputs = [](const std::vector<Trouble>& errors) {
    std::uint64_t count = 0;
    for (const Trouble& error : errors) count += error.on_fixed_inputs;
    return count;
  };
  return on_fixed_inputs(now) > on_fixed_inputs(before) ||
         !std::ranges::all_of(now, [&](const Trouble& error) { return any_glob_matches(globs, error.name); });
}

bool can_be_compared(const std::string& a, const std::string& b) {
  return !a.empty() && !b.empty() && a != Fingerprint::kVaries && b != Fingerprint::kVaries;
}

bool differ(const std::string& a, const std::string& b) { return can_be_compared(a, b) && a != b; }

// Whether an entry that was drafted from the baseline's faults would excuse this one, of `count` wrong
// values.
bool is_covered(const SeenFault& now, double count, const std::vector<SeenFault>& before) {
  std::vector<Region> regions;
  for (const SeenFault& old : before) {
    if (now.witness == old.witness &&
        (differ(now.witness_values, old.witness_values) || differ(now.witness_survey, old.witness_survey)))
      return false;
    if (std::ranges::find_first_of(now.models, old.models) != now.models.end()) return true;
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
  const double count = std::strtod(now.random.c_str(), nullptr);
  return std::ranges::all_of(now.faults,
                             [&](const SeenFault& one) { return is_covered(one, count, before.faults); });
}

}  // namespace

bool is_same_failure(const Failure& now, const Failure& before, const Names& names) {
  if (now.status != before.status) return false;
  const bool has_same_cause =
      !has_another_cause(names.reasons()[now.reason], names.reasons()[before.reason], now.status);
  if (!now.symptoms || !before.symptoms) return has_same_cause;
  const Failure::Symptoms& is = *now.symptoms;
  const Failure::Symptoms& was = *before.symptoms;
  const WrongValues known = was.wrong.empty() ? WrongValues() : parse_wrong_values(was.wrong);
  if ((is.strayed && !was.strayed) ||
      has_another_error(errors_of(now, names), errors_of(before, names), known.errors))
    return false;
  const bool has_same_seed = now.seed == before.seed;
  if (!is.wrong.empty() && !was.wrong.empty()) {
    WrongValues wrong = parse_wrong_values(is.wrong);
    if (!is.seeded) wrong.random = Fingerprint::kNothingWrong;
    return has_the_same_values(wrong, known, has_same_seed && is.seeded);
  }
  // The first release's reports have only counts.
  return has_same_cause && is.on_fixed_inputs <= was.on_fixed_inputs &&
         (is.mismatched <= was.mismatched || (is.seeded && !has_same_seed));
}

}  // namespace lockstep::merge
