#include "harness/expect/gaps.hpp"

#include <map>

#include "base/text.hpp"
#include "engine/editions.hpp"
#include "engine/known/known.hpp"
#include "harness/expect/globs.hpp"

namespace lockstep {
namespace {

// A record speaks of drawn cases and files only by name. The first release did not count the trees that were
// lacking.
void count_what_is_lacking(Gaps& gaps, const CaseResult& result, bool is_ordinary) {
  gaps.partly.erase(result.id);
  const bool must_be_named = !is_ordinary && (!result.seeded || result.judged_on_fixed_inputs);
  if (result.judged != 0 && (result.programs_lacked != 0 || must_be_named))
    gaps.partly[result.id] = result.programs_lacked;
}

}  // namespace

Gaps gaps_in(std::span<const Report> reports, const std::optional<Gaps>& earlier,
             std::span<const Case> catalogue) {
  Gaps gaps = earlier.value_or(Gaps{});
  gaps.edition = kLatestEdition;
  std::map<std::string, bool> lacks;
  Ids ordinary;
  for (const Case& one : catalogue) {
    if (!one.is_from_a_file && !one.drawn) ordinary.insert(one.id);
    if (earlier && is_among(*earlier, one)) lacks[one.id] = any_glob_matches(earlier->cases, one.id);
  }
  for (const Report& report : reports) {
    gaps.nightly |= report.tier == "nightly";
    for (const CaseResult& result : report.cases) {
      if (result.status == Status::Skipped) continue;
      lacks[result.id] = result.lacks || result.status == Status::Unsupported;
      count_what_is_lacking(gaps, result, ordinary.contains(result.id));
    }
  }
  Ids seen;
  Ids unseen;
  Ids lacking;
  Ids had;
  for (const Case& one : catalogue) {
    if (const auto found = lacks.find(one.id); found != lacks.end()) {
      seen.insert(one.id);
      (found->second ? lacking : had).insert(one.id);
    } else if (gaps.nightly || one.tier == Tier::Quick) {
      unseen.insert(one.id);
    }
  }
  gaps.among = cover(seen, unseen);
  gaps.cases = cover(lacking, had);
  return gaps;
}

}  // namespace lockstep
