#include "harness/expect/entry_draft.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.hpp"
#include "engine/known/known.hpp"
#include "formats/cases/case_text.hpp"
#include "formats/expectations/error_globs.hpp"
#include "formats/expectations/fingerprint.hpp"
#include "harness/expect/globs.hpp"
#include "harness/run/plan/scope.hpp"

namespace lockstep {
namespace {

using State = KnownOutcome::State;

constexpr std::string_view kAtWorst = "; at worst, ";

// The first `count` parts of an id, with the slash after them.
std::string start_of(const std::string& id, std::size_t count) {
  std::vector<std::string> parts = split(id, '/');
  parts.resize(count);
  return join(parts, "/") + '/';
}

// As any failure in a report of the first release.
bool has_only_counts(const CaseResult& result) {
  return !result.wrong && (result.mismatched != 0 || !result.errors.empty());
}

// A fault in a view or a sampler has no regions, or has them for one case alone.
std::string operations_in(const Seen& seen, const SeenFault& fault) {
  return fault.operations.empty() ? start_of(seen.result->id, 2) : fault.operations;
}

// Errors that differ only in their numbers, or in the width of a type, most likely share a cause.
std::string kind_of_error(const std::string& glob) {
  std::string kind;
  for (const char c : error_glob(glob, numbers_in(glob))) {
    const bool is_width = std::isdigit(static_cast<unsigned char>(c)) != 0 && !kind.empty() &&
                          std::islower(static_cast<unsigned char>(kind.back())) != 0;
    if (!is_width) kind += c;
  }
  return kind;
}

bool runs_any_of(const Case& subject, std::span<const Pattern> patterns) {
  return !subject.drawn && subject.programs &&
         std::ranges::any_of(subject.programs(), [&](const Program& program) {
           return std::ranges::any_of(patterns, [&](const Pattern& pattern) {
             return std::ranges::any_of(program.outputs, [&](const Output& output) {
               return match_whole(pattern, output.components[0], program).has_value();
             });
           });
         });
}

}  // namespace

EntryDraft::EntryDraft(KnownFailure earlier, std::span<const Seen> tried)
    : earlier_(std::move(earlier)), entry_(earlier_), is_new_(false) {
  if (earlier_.witness && earlier_.pins_too_little())
    operations_.insert(operations_of(earlier_.witness->trial.program.outputs[0].components[0],
                                     earlier_.witness->trial.program));
  std::set<std::string> mended;
  bool still_fails = false;
  for (const Seen& seen : tried) {
    const KnownOutcome* outcome = outcome_in(seen);
    const bool has_ended =
        outcome != nullptr && (outcome->state == State::Gone || outcome->state == State::Changed);
    // With no witness, each case speaks only for itself.
    is_gone_ |= has_ended && earlier_.witness;
    still_fails |= owns(seen);
    if (has_ended ||
        (holds_for(earlier_.scope, *seen.report) && says_it_fails(seen.result->id) && !owns(seen)))
      mended.insert(seen.result->id);
    if (outcome != nullptr && !outcome->witness_values.empty() && earlier_.errors.empty())
      entry_.pins[kWitness][kFixedInputs].insert(outcome->witness_values);
  }
  // A run that was made without the file ran no witness, so there the cases must tell.
  const auto stands = [&](const auto& one) {
    return says_it_fails(one.first) && !mended.contains(one.first);
  };
  is_gone_ |= !mended.empty() && !still_fails && std::ranges::none_of(earlier_.pins, stands) &&
              std::ranges::none_of(earlier_.mismatched, stands);
}

const KnownOutcome* EntryDraft::outcome_in(const Seen& seen) const {
  const auto found = std::ranges::find(seen.result->known, earlier_.reason, &KnownOutcome::reason);
  return is_new_ || found == seen.result->known.end() || !holds_for(earlier_.scope, *seen.report) ? nullptr
                                                                                                  : &*found;
}

bool EntryDraft::says_it_fails(const std::string& id) const {
  return any_glob_matches(earlier_.cases, id) && !earlier_.may_vary_in(id) &&
         (count_for(earlier_.mismatched, id).value_or(0) != 0 ||
          !earlier_.pins_for(id, kFixedInputs).empty());
}

bool EntryDraft::owns(const Seen& seen) const {
  const CaseResult& result = *seen.result;
  if (!any_glob_matches(earlier_.cases, result.id) || !holds_for(earlier_.scope, *seen.report)) return false;
  const auto lists_any = [&](const std::vector<FailureCount>& troubles, const auto& lists) {
    return std::ranges::any_of(troubles, [&](const FailureCount& one) { return lists(earlier_, one); });
  };
  if (lists_any(result.errors, lists_error)) return true;
  if (earlier_.pins_too_little()) return lists_any(result.by_class, lists_class);
  if (const KnownOutcome* outcome = outcome_in(seen)) return outcome->state == State::Known;
  return earlier_.errors.empty() && !result.by_class.empty() && earlier_.pins.contains(result.id);
}

bool EntryDraft::is_completed_by(const Seen& seen) const {
  return earlier_.pins_too_little() && earlier_.classes.any() && !seen.is_drawn() && owns(seen);
}

Likeness EntryDraft::likeness_to(const Seen& seen, const SeenFault& fault) const {
  const CaseResult& result = *seen.result;
  if (!holds_for(entry_.scope, *seen.report) || !entry_.errors.empty()) return Likeness::None;
  if (result.wrong && owns(seen) &&
      earlier_.pins_for(result.id, kFixedInputs).contains(result.wrong->fixed) && !result.seeded)
    return Likeness::SamePins;
  if (std::ranges::count(fault.models, entry_.model) != 0) return Likeness::SameModel;
  bool has_the_pattern = false;
  for (std::size_t n = 0; n < fault.regions.size() && !earlier_.regions.empty(); ++n) {
    const Region region = parse_region(fault.regions[n]);
    for (const Region& own : earlier_.regions) {
      if (own.contains(region)) return Likeness::SameRegion;
      has_the_pattern |= to_text(own.of) == to_text(region.of);
    }
  }
  const bool is_same = operations_.contains(operations_in(seen, fault)) || has_the_pattern ||
                       (fault.regions.empty() && earlier_.regions.empty() && owns(seen));
  return is_same ? Likeness::SameOperations : Likeness::None;
}

void EntryDraft::take(const Seen& seen, const SeenFault& fault) {
  const CaseResult& result = *seen.result;
  if (likeness_to(seen, fault) == Likeness::SamePins) return;
  // A report of the first release has nothing to pin.
  for (std::size_t kind = 0; kind < kClasses && !result.wrong; ++kind) {
    if (std::ranges::count(result.by_class, class_names()[kind], &FailureCount::name) != 0)
      entry_.classes.set(kind);
  }
  if (taken_.empty() && earlier_.pins_too_little() && !fault.models.empty()) entry_.model = fault.models[0];
  taken_.insert(&result);
  operations_.insert(operations_in(seen, fault));
  take_witness(fault);
  if (!worst_ || fault.severity > worst_->severity) worst_ = fault;
  is_worse_ |= earlier_.pins_too_little();

  const bool is_predicted = std::ranges::count(fault.models, entry_.model) != 0;
  for (const std::string& text : fault.regions) {
    Region region = parse_region(text);
    patterns_.push_back(region.of);
    // In a tree, a region also says which operations to suspect. One with no bounds excuses nothing itself.
    if (is_predicted && region.of.is_one_operation()) region = {.of = region.of};
    if (!is_predicted || seen.is_drawn()) take_region(std::move(region));
  }
  // The run did not say what the witness now gives.
  if (!is_new_ && outcome_in(seen) == nullptr && !seen.is_drawn()) entry_.pins.erase(kWitness);
}

void EntryDraft::take_witness(const SeenFault& fault) {
  if (!is_new_ || entry_.witness || fault.witness.empty()) return;
  entry_.witness = parse_case_text(fault.witness);
  for (const auto& [inputs, fingerprint] :
       {std::pair{kFixedInputs, fault.witness_values}, {kSurveyInputs, fault.witness_survey}}) {
    if (!fingerprint.empty()) entry_.pins[kWitness][inputs] = {fingerprint};
  }
}

void EntryDraft::take_region(Region region) {
  const std::string pattern = to_text(region.of);
  auto same = std::ranges::find_if(entry_.regions, [&](const Region& one) { return one.contains(region); });
  if (same == entry_.regions.end())
    same = std::ranges::find(entry_.regions, pattern, [](const Region& one) { return to_text(one.of); });
  if (same == entry_.regions.end()) {
    entry_.regions.push_back(std::move(region));
  } else if (!same->allows_any() && region.of.is_one_operation()) {
    *same = std::move(region);
  } else if (region.allows_any()) {
    is_worse_ |= region.error > same->error || (region.gives & ~same->gives).any();
    same->widen_to(region);
  }
}

bool EntryDraft::lists(const Seen& seen, const SeenError& error) const {
  return owns(seen) && std::ranges::any_of(seen.result->errors, [&](const FailureCount& one) {
           return glob_matches(error.glob, one.name) && lists_error(earlier_, one);
         });
}

bool EntryDraft::is_like(const Seen& seen, const SeenError& error) const {
  return holds_for(entry_.scope, *seen.report) &&
         std::ranges::count(entry_.errors, kind_of_error(error.glob), kind_of_error) != 0;
}

void EntryDraft::take(const Seen& seen, const SeenError& error) {
  taken_.insert(seen.result);
  if (entry_.reason.empty()) {
    const auto line = std::ranges::find_if(
        seen.result->errors, [&](const FailureCount& one) { return glob_matches(error.glob, one.name); });
    entry_.reason = line == seen.result->errors.end() ? error.glob : line->name;
  }
  if (is_new_ && !entry_.witness && !error.witness.empty()) entry_.witness = parse_case_text(error.witness);
  for (const std::string& trigger : error.triggers) take_region({.of = parse_pattern(trigger)});
  // The first release's globs end in a wildcard, and have one for every code.
  const auto is_too_wide = [&](const std::string& glob) {
    return earlier_.pins_too_little() && glob.ends_with('*') &&
           std::ranges::count(earlier_.errors, glob) != 0 && glob_matches(glob, error.glob);
  };
  std::erase_if(entry_.errors, is_too_wide);
  if (any_glob_matches(entry_.errors, error.glob)) return;
  std::erase_if(entry_.errors, [&](const std::string& glob) { return glob_matches(error.glob, glob); });
  entry_.errors.push_back(error.glob);
}

// Another seed may show a fault in any random case that runs the same expression.
void EntryDraft::add_cases(std::span<const Seen> tried, std::span<const Case> catalogue) {
  Ids wanted;
  Ids subjects;
  Ids suites;
  for (const CaseResult* result : taken_) {
    wanted.insert(result->id);
    subjects.insert(start_of(result->id, 3));
    suites.insert(start_of(result->id, 1));
  }
  Ids alike;
  for (const Case& one : catalogue) {
    // A texture's variant is its sampler, and says nothing of the others.
    if (one.id.starts_with("texture/") || one.drawn || !suites.contains(start_of(one.id, 1))) continue;
    const bool is_sibling = subjects.contains(start_of(one.id, 3));
    if (patterns_.empty() ? is_sibling && entry_.witness && (!entry_.errors.empty() || entry_.classes.any())
                          : (is_sibling || one.id.ends_with("/law")) && runs_any_of(one, patterns_))
      alike.insert(one.id);
  }
  Ids others;
  for (const auto& [report, result] : tried) {
    if (result->seeded && alike.contains(result->id)) wanted.insert(result->id);
    // A case on fixed inputs must have nothing wrong unless it is pinned, so it is no loss to cover it.
    if (result->seeded || !subjects.contains(start_of(result->id, 3))) others.insert(result->id);
  }
  std::erase_if(others, [&](const std::string& id) { return wanted.contains(id); });
  std::erase_if(wanted, [&](const std::string& id) { return any_glob_matches(entry_.cases, id); });
  std::ranges::move(cover_closely(wanted, others), std::back_inserter(entry_.cases));
}

void EntryDraft::pin(const Seen& seen, bool is_first) {
  const CaseResult& result = *seen.result;
  const bool is_own = taken_.contains(&result) || owns(seen);
  // What a complete entry has excused is no news, and leaves the other seeds' pins as they are.
  const bool is_as_before =
      !earlier_.pins_too_little() && !is_failure(result.status) && (is_own || !says_it_fails(result.id));
  // A case that has gone wrong in another way says nothing of other seeds either.
  const bool is_anothers = result.wrong && !is_own;
  if (is_first && !is_as_before) forget_pins(seen, is_anothers);
  if (is_first) entry_.mismatched.erase(result.id);
  if (has_only_counts(result)) {
    count(result);
    return;
  }
  if (is_anothers) return;
  const std::string nothing(Fingerprint::kNothingWrong);
  const WrongValues wrong = result.wrong.value_or(WrongValues{nothing, result.seeded ? nothing : ""});
  // Only a run without the entry can show that its fault has become steady.
  const bool still_varies = earlier_.varies_in(result.id) && (is_as_before || outcome_in(seen) != nullptr);
  const auto add = [&](const std::string& inputs, const std::string& fingerprint) {
    entry_.pins[result.id][inputs].insert(still_varies ? varying_fingerprint(count_in(fingerprint))
                                                       : fingerprint);
  };
  if (wrong.fixed != nothing) add(kFixedInputs, wrong.fixed);
  if (!wrong.survey.empty()) add(kSurveyInputs, wrong.survey);
  if (!wrong.random.empty() && !is_as_before) add(inputs_of_seed(seen.report->seed), wrong.random);
}

void EntryDraft::forget_pins(const Seen& seen, bool keeps_other_seeds) {
  const auto pins = entry_.pins.find(seen.result->id);
  if (pins == entry_.pins.end()) return;
  for (const std::string& inputs :
       {std::string(kFixedInputs), std::string(kSurveyInputs), inputs_of_seed(seen.report->seed)})
    pins->second.erase(inputs);
  if (!keeps_other_seeds || pins->second.empty()) entry_.pins.erase(pins);
}

void EntryDraft::count(const CaseResult& result) {
  std::uint64_t count = 0;
  for (const FailureCount& kind : result.by_class)
    count += lists_class(entry_, kind) ? kind.on_fixed_inputs : 0;
  for (const FailureCount& error : result.errors)
    count += lists_error(entry_, error) ? error.on_fixed_inputs : 0;
  if (count != count_for(entry_.mismatched, result.id).value_or(0)) entry_.mismatched[result.id] = count;
}

// An erratic fault would gain a digest with every update.
void EntryDraft::keep_only_counts() {
  for (auto& [id, of_case] : entry_.pins) {
    for (auto& [inputs, pins] : of_case) {
      if (pins.size() > 1 && entry_.may_vary_in(id)) pins = {varying_fingerprint(largest_count_in(pins))};
    }
  }
}

KnownFailure EntryDraft::finish(std::span<const Seen> tried, std::span<const Case> catalogue) {
  // An entry pins the fixed trees that it excuses, or they would be taken to have been right.
  for (const Seen& seen : tried) {
    const KnownOutcome* outcome = outcome_in(seen);
    if (seen.is_drawn() && outcome != nullptr && outcome->state == State::Known && seen.result->wrong &&
        count_in(seen.result->wrong->fixed) != 0)
      taken_.insert(seen.result);
  }
  if (!taken_.empty()) add_cases(tried, catalogue);
  Ids pinned;
  bool is_pinned_whole = true;
  for (const Seen& seen : tried) {
    if (!any_glob_matches(entry_.cases, seen.result->id) || !holds_for(entry_.scope, *seen.report)) continue;
    pin(seen, pinned.insert(seen.result->id).second);
    is_pinned_whole &= !has_only_counts(*seen.result);
  }
  keep_only_counts();
  // Pins would end what classes and counts still excuse in the cases that these runs did not describe.
  const auto is_left = [&](const auto& count) {
    return count.second != 0 && count.first.find('/') != std::string::npos;
  };
  if (earlier_.pins_too_little() &&
      (pinned.empty() || !is_pinned_whole || std::ranges::any_of(entry_.mismatched, is_left))) {
    if (!is_new_ && is_pinned_whole) return earlier_;
    entry_.pins.clear();
    entry_.regions.clear();
    entry_.model.clear();
    is_worse_ = false;
  } else if (earlier_.pins_too_little() && !entry_.pins_too_little()) {
    entry_.classes.reset();
    entry_.mismatched.clear();
  }
  if (worst_ && is_new_) entry_.reason = worst_->worst;
  if (worst_ && is_worse_ && entry_.reason.find(worst_->worst) == std::string::npos)
    entry_.reason = entry_.reason.substr(0, entry_.reason.find(kAtWorst)).append(kAtWorst) + worst_->worst;
  return entry_;
}

}  // namespace lockstep
