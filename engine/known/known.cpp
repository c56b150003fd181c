#include "engine/known/known.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/editions.hpp"
#include "formats/expectations/fingerprint.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

using enum KnownFailureState;

// A fault that shows in one launch of ten passes them all less than once in 10^11 runs.
constexpr unsigned kTriesOfAnErraticWitness = 256;

// The first release pinned no bits, but the reasons that it drafted say what the witness gave.
bool belies_its_reason(const KnownFailure& entry, const Counterexample& witness) {
  const std::string start = witness.expression.substr(witness.expression.find("= ") + 2) + " gives ";
  const std::size_t end = entry.reason.find(", not ");
  if (!entry.reason.starts_with(start) || end == std::string::npos || end < start.size()) return false;
  const Type type = entry.witness->trial.program.outputs[0].type();
  try {
    return !same_value(type, parse_value(type, entry.reason.substr(start.size(), end - start.size())),
                       parse_value(type, witness.actual.decimal));
  } catch (const Error&) {
    return false;  // Those are the user's own words.
  }
}

bool differs_from_pin(const KnownFailure& entry, const char* inputs, const std::string& fingerprint) {
  const std::set<std::string> pins = entry.pins_for(kWitness, inputs);
  return !pins.empty() && !meets_pins(fingerprint, pins, entry.may_vary_in(kWitness));
}

}  // namespace

bool meets_pins(const std::string& fingerprint, const std::set<std::string>& pins, bool are_erratic) {
  if (!are_erratic) return pins.contains(fingerprint);
  return is_within_chance(static_cast<double>(count_in(fingerprint)),
                          static_cast<double>(largest_count_in(pins)));
}

bool lists_class(const KnownFailure& entry, const FailureCount& kind) {
  const std::vector<std::string> names = class_names();
  const auto number = static_cast<std::size_t>(std::ranges::find(names, kind.name) - names.begin());
  return number < kClasses && entry.classes[number];
}

bool lists_error(const KnownFailure& entry, const FailureCount& error) {
  return any_glob_matches(entry.errors, error.name);
}

Known::Known(Expectations expectations, Origin origin)
    : expectations_(std::move(expectations)), origin_(origin), slots_(expectations_.known.size()) {}

KnownFailureCheck Known::try_witness(const KnownFailure& entry, const RunWitness& run) const {
  const bool is_pinned = origin_ != Origin::ShippedForAnother;
  CaseResult result;
  for (unsigned tries = entry.is_erratic() ? kTriesOfAnErraticWitness : 1;
       tries != 0 && result.status == Status::Pass; --tries)
    result = run(*entry.witness, is_pinned && !entry.pins_for(kWitness, kSurveyInputs).empty());
  const auto ending = [&](KnownFailureState state, std::string why = "") {
    return KnownFailureCheck{&entry, state, std::move(why), result.witness,
                             result.wrong ? result.wrong->fixed : ""};
  };
  if (result.status == Status::Pass) return ending(Passes);
  if (std::ranges::any_of(result.errors,
                          [&](const FailureCount& error) { return lists_error(entry, error); }))
    return ending(StillFails);
  if (!result.witness || !result.wrong) return ending(Undecided, first_line(result.message));
  if (entry.pins_too_little() && std::ranges::none_of(result.by_class, [&](const FailureCount& kind) {
        return lists_class(entry, kind);
      }))
    return ending(Undecided, "its mismatch is of the class " + result.by_class.front().name);
  if (entry.pins_too_little() ? belies_its_reason(entry, *result.witness)
                              : is_pinned && differs_from_pin(entry, kFixedInputs, result.wrong->fixed))
    return ending(FailsOtherwise, "it gives " + result.witness->actual.decimal);
  if (is_pinned && differs_from_pin(entry, kSurveyInputs, result.wrong->survey))
    return ending(FailsOtherwise, "on the survey's inputs");
  return ending(StillFails);
}

std::vector<const KnownFailureCheck*> Known::excuses(const std::function<bool(const KnownFailure&)>& wanted,
                                                     const RunWitness& run) {
  std::vector<const KnownFailureCheck*> excuses;
  for (std::size_t n = 0; n < slots_.size(); ++n) {
    const KnownFailure& entry = expectations_.known[n];
    if (!wanted(entry)) continue;
    const std::scoped_lock lock(slots_[n].mutex);
    std::optional<KnownFailureCheck>& excuse = slots_[n].excuse;
    if (!excuse) excuse = entry.witness ? try_witness(entry, run) : KnownFailureCheck{&entry};
    excuses.push_back(&*excuse);
  }
  return excuses;
}

bool Known::has_recorded(const Case& subject, const KnownFailure& entry) const {
  const std::optional<Gaps>& gaps = expectations_.unsupported;
  return gaps ? is_among(*gaps, subject) : any_glob_matches(entry.cases, subject.id);
}

bool Known::predates(const Case& subject) const {
  const std::optional<Gaps>& gaps = expectations_.unsupported;
  return subject.edition > std::max(gaps ? gaps->edition : 0, kFirstEdition);
}

void Known::check_support(const Case& subject, CaseResult& result) const {
  const std::optional<Gaps>& gaps = expectations_.unsupported;
  if (!gaps || !is_among(*gaps, subject) || (!result.lacks && result.programs_lacked == 0)) return;
  const auto partly = gaps->partly.find(subject.id);
  // A file may be newer than the record, and whether a drawn case finds anything to run is chance.
  const bool must_be_named = subject.drawn || subject.is_from_a_file;
  if (must_be_named && partly == gaps->partly.end()) return;
  std::string loss;
  if (!must_be_named && !any_glob_matches(gaps->cases, subject.id)) {
    loss = "the expectations do not list this case as unsupported";
  } else if (partly != gaps->partly.end() && result.programs_lacked > partly->second) {
    loss = fmt::format("{} of its programs are unsupported, where {} were", result.programs_lacked,
                       partly->second);
  } else if (gaps->edition == 0 && result.judged != 0 && origin_ == Origin::User) {
    result.known.push_back(
        {"[unsupported] does not count what a case lacks", KnownOutcome::State::Incomplete});
  }
  if (loss.empty()) return;
  if (!is_failure(result.status)) result.status = Status::Fail;
  result.message.insert(0, fmt::format("support was lost: {}\n", loss));
}

bool is_among(const Gaps& gaps, const Case& subject) {
  // A record of the programs that a backend lacks says nothing of other matters, unless it names their suite.
  const std::string suite = subject.id.substr(0, subject.id.find('/') + 1);
  const auto names_suite = [&](const std::string& glob) { return glob.starts_with(suite); };
  if (subject.kind != CaseKind::Programs && std::ranges::none_of(gaps.among, names_suite)) return false;
  return subject.edition <= std::max(gaps.edition, kFirstEdition) &&
         (gaps.nightly || subject.tier == Tier::Quick) &&
         (gaps.among.empty() || any_glob_matches(gaps.among, subject.id));
}

}  // namespace lockstep
