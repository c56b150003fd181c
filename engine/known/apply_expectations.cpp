#include "engine/known/apply_expectations.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"

namespace lockstep {
namespace {

using State = KnownOutcome::State;

bool says_something_is_wrong(const std::set<std::string>& pins) {
  return !pins.empty() && !pins.contains(std::string(Fingerprint::kNothingWrong));
}

std::string mismatches(std::uint64_t count) { return counted(count, "mismatch"); }

std::uint64_t share_of(const WrongCount& count, const KnownFailure& entry) {
  const auto found = count.by_entry.find(&entry);
  return found == count.by_entry.end() ? 0 : found->second;
}

class ExpectationMatcher {
 public:
  ExpectationMatcher(CaseResult& result, const Grounds& grounds)
      : result_(result),
        grounds_(grounds),
        log_(grounds.log),
        is_shipped_(grounds.known.origin() != Origin::User),
        classes_left_(result.by_class),
        errors_left_(result.errors) {}

  void run() {
    for (const KnownFailureCheck* excuse : grounds_.excuses) weigh(*excuse);
    const std::string nothing(Fingerprint::kNothingWrong);
    const WrongValues wrong = result_.wrong.value_or(WrongValues{nothing, nothing});
    const bool fixed_are_known = are_known(log_.fixed, kFixedInputs, wrong.fixed, "fixed inputs");
    const bool random_are_known = are_known(log_.random, inputs_of_seed(grounds_.seed), wrong.random,
                                            fmt::format("the inputs of seed {}", grounds_.seed));
    for (const auto& [seed, fingerprint] : grounds_.under_other_seeds)
      compare_with_pins(inputs_of_seed(seed), fingerprint, fmt::format("the inputs of seed {}", seed));
    if (log_.survey) check_survey(wrong.survey);
    const bool is_all_logged = log_.has_wrong_values();
    const bool has_new_values =
        !classes_left_.empty() && !(fixed_are_known && random_are_known && is_all_logged);
    const bool has_new_errors = !errors_left_.empty() ||
                                (!fixed_are_known && log_.fixed.unexcused_errors != 0) ||
                                (!random_are_known && log_.random.unexcused_errors != 0);
    conclude(has_new_values || has_new_errors || result_.strayed);
  }

 private:
  struct Share {
    std::uint64_t all = 0;
    std::uint64_t on_fixed_inputs = 0;
  };

  void record(const KnownFailureCheck& excuse, State state) {
    result_.known.push_back({excuse.entry->reason, state, excuse.witness_values});
  }

  // A count for a whole variant may be older than this case, so it cannot say that the case must go wrong.
  [[nodiscard]] std::optional<std::uint64_t> exact_count(const KnownFailure& entry) const {
    const bool passes = result_.mismatched == 0 && result_.errors.empty();
    if (passes && grounds_.known.predates(grounds_.subject) && !entry.mismatched.contains(result_.id))
      return std::nullopt;
    return count_for(entry.mismatched, result_.id);
  }

  // Whether the entry says that this very run of the case goes wrong.
  [[nodiscard]] bool is_counted_on(const KnownFailure& entry) const {
    if (entry.may_vary_in(result_.id)) return false;
    if (is_shipped_ && entry.pins.contains(result_.id)) {
      return std::ranges::any_of(entry.pins.at(result_.id),
                                 [](const auto& pins) { return says_something_is_wrong(pins.second); });
    }
    return exact_count(entry).value_or(0) != 0 ||
           says_something_is_wrong(entry.pins_for(result_.id, kFixedInputs)) ||
           says_something_is_wrong(entry.pins_for(result_.id, inputs_of_seed(grounds_.seed)));
  }

  void weigh(const KnownFailureCheck& excuse) {
    const KnownFailure& entry = *excuse.entry;
    const bool is_listed = any_glob_matches(entry.cases, result_.id);
    // Random inputs need not meet the fault, so the witness speaks for them.
    const bool expected = is_listed && (is_counted_on(entry) || (result_.seeded && entry.witness));
    const bool went_wrong = result_.mismatched != 0 || log_.has_wrong_values();
    if (excuse.state == KnownFailureState::FailsOtherwise) {
      differences_.push_back(fmt::format("the witness of a known failure fails in another way ({}): {}",
                                         excuse.why, entry.reason));
      record(excuse, State::Changed);
    } else if (excuse.state == KnownFailureState::StillFails && (entry.witness || !expected || went_wrong)) {
      weigh_standing(excuse, is_listed, expected);
    } else if (is_shipped_) {
      set_aside(excuse);
    } else if (expected && excuse.state == KnownFailureState::Undecided) {
      differences_.push_back(fmt::format(
          "the witness of a known failure neither shows it nor passes ({}): {}", excuse.why, entry.reason));
      record(excuse, State::Changed);
    } else if (expected) {
      gone_.push_back("this known failure is gone: " + entry.reason);
      record(excuse, State::Gone);
    }
  }

  void set_aside(const KnownFailureCheck& excuse) {
    const std::string why =
        excuse.why.empty() ? "passes here" : fmt::format("does not show it ({})", excuse.why);
    notes_.push_back(
        fmt::format("a known failure is set aside, since its witness {}: {}", why, excuse.entry->reason));
    record(excuse, State::SetAside);
  }

  void weigh_standing(const KnownFailureCheck& excuse, bool is_listed, bool expected) {
    const KnownFailure& entry = *excuse.entry;
    standing_.push_back(&entry);
    is_erratic_ |= entry.may_vary_in(result_.id) && (is_listed || share_of(log_.fixed, entry) != 0);
    const bool is_incomplete = entry.pins_too_little() && !is_shipped_;
    const std::uint64_t fixed = share_of(log_.fixed, entry);
    Share share{fixed + share_of(log_.random, entry), fixed};
    if (is_listed) {
      const Share listed = take_listed(entry);
      if (entry.pins_too_little() && !grounds_.subject.drawn) share = listed;
    }
    if (!grounds_.subject.drawn) check_counts(entry, share, is_incomplete);
    const bool shows = share.all != 0 || expected;
    if (shows) known_.push_back(entry.reason);
    if (shows || is_incomplete) record(excuse, is_incomplete ? State::Incomplete : State::Known);
    if (shows && is_incomplete)
      notes_.emplace_back("its entry pins too little to be safe; `lockstep expect --update` completes it");
    if (shows && !shown_) shown_ = excuse.witness;
  }

  // Takes the errors that an entry lists and, if it goes by classes alone, their mismatches.
  Share take_listed(const KnownFailure& entry) {
    Share share;
    const auto take = [&](std::vector<FailureCount>& troubles, const auto& lists) {
      std::erase_if(troubles, [&](const FailureCount& trouble) {
        if (!lists(entry, trouble)) return false;
        share = {share.all + trouble.count, share.on_fixed_inputs + trouble.on_fixed_inputs};
        return true;
      });
    };
    take(errors_left_, lists_error);
    if (entry.pins_too_little() && !grounds_.subject.drawn) take(classes_left_, lists_class);
    return share;
  }

  void check_counts(const KnownFailure& entry, const Share& share, bool is_incomplete) {
    const std::optional<std::uint64_t> most = count_for(entry.at_most, result_.id);
    std::optional<std::uint64_t> exact = exact_count(entry);
    if (is_incomplete && !most) exact = exact.value_or(0);
    if (most && share.all > *most) {
      differences_.push_back(
          fmt::format("{}, where at most {} are known: {}", mismatches(share.all), *most, entry.reason));
    } else if (exact && share.on_fixed_inputs != *exact) {
      differences_.push_back(fmt::format("{} on fixed inputs, where {} are known: {}",
                                         mismatches(share.on_fixed_inputs), *exact, entry.reason));
    }
  }

  enum class Pinned : std::uint8_t { No, Varies, Same, Differs };

  Pinned compare_with_pins(const std::string& inputs, const std::string& fingerprint, std::string_view name) {
    std::set<std::string> pins;
    for (const KnownFailure* entry : standing_) pins.merge(entry->pins_for(result_.id, inputs));
    if (pins.empty() || fingerprint.empty()) return Pinned::No;
    // Another card or version may be wrong in other bits, but the very same bits are the same failure.
    if (grounds_.known.origin() == Origin::ShippedForAnother)
      return !is_erratic_ && pins.contains(fingerprint) && says_something_is_wrong({fingerprint})
                 ? Pinned::Same
                 : Pinned::No;
    if (meets_pins(fingerprint, pins, is_erratic_)) return is_erratic_ ? Pinned::Varies : Pinned::Same;
    const std::uint64_t now = count_in(fingerprint);
    const std::uint64_t then = largest_count_in(pins);
    differences_.push_back(
        now != then ? fmt::format("{} on {}, where {} are known", mismatches(now), name, then)
                    : fmt::format("the mismatches on {} are not the known ones: other elements are "
                                  "wrong, or have other bits",
                                  name));
    return Pinned::Differs;
  }

  void check_survey(const std::string& fingerprint) {
    const std::uint64_t unexcused = log_.survey->unexcused_values;
    if (compare_with_pins(kSurveyInputs, fingerprint, "the survey's inputs") == Pinned::Varies &&
        unexcused != 0)
      differences_.push_back(mismatches(unexcused) +
                             " on the survey's inputs that no model or region covers");
  }

  bool are_known(const WrongCount& count, const std::string& inputs, const std::string& fingerprint,
                 std::string_view name) {
    const Pinned pinned = compare_with_pins(inputs, fingerprint, name);
    if (pinned == Pinned::Same) return true;
    if (inputs != kFixedInputs) check_rates(count);
    if (inputs == kFixedInputs && pinned == Pinned::No && !is_shipped_) check_unpinned(count);
    return count.unexcused_values + count.unexcused_errors == 0;
  }

  // An entry that was recorded from a run has pinned all that went wrong there on fixed inputs.
  void check_unpinned(const WrongCount& count) {
    for (const KnownFailure* entry : standing_) {
      const std::uint64_t share = share_of(count, *entry);
      if (share == 0 || entry->pins.empty() || !grounds_.known.has_recorded(grounds_.subject, *entry) ||
          (is_erratic_ && is_within_chance(static_cast<double>(share), 0)))
        continue;
      differences_.push_back(mismatches(share) + " on fixed inputs, where 0 are known");
    }
  }

  void check_rates(const WrongCount& count) {
    for (const auto& [region, wrong] : count.by_region) {
      if (region->allows_count(wrong, count.all)) continue;
      const std::string difference = fmt::format(
          "{} mismatches in {} on random inputs, where the known rate is {}", wrong, count.all, region->rate);
      differences_.push_back(difference);
      // The region has excused them all, so nothing else describes what is new.
      Region commoner = *region;
      commoner.set_rate(wrong / count.all);
      result_.wrong->faults.push_back(
          {.worst = difference, .regions = {to_text(commoner)}, .extents = {to_text(commoner)}});
    }
  }

  void conclude(bool has_news) {
    std::vector<std::string> lines = differences_;
    lines.insert(lines.end(), gone_.begin(), gone_.end());
    if (has_news || !lines.empty()) {
      for (const std::string& reason : known_)
        lines.push_back((has_news ? "this is more than is known: " : "what is known: ") + reason);
      if (!has_news) result_.status = gone_.empty() ? Status::Fail : Status::Fixed;
    } else if (!known_.empty()) {
      result_.status = Status::Known;
      lines = known_;
    }
    if (!has_news && !result_.witness) result_.witness = shown_;
    if (!result_.message.empty()) lines.push_back(result_.message);
    lines.insert(lines.end(), notes_.begin(), notes_.end());
    result_.message = join(lines, "\n");
  }

  CaseResult& result_;
  const Grounds& grounds_;
  const FailureLog& log_;
  bool is_shipped_;
  bool is_erratic_ = false;
  std::vector<FailureCount> classes_left_;
  std::vector<FailureCount> errors_left_;
  Entries standing_;
  std::optional<Counterexample> shown_;

  // Lines of the message.
  std::vector<std::string> known_;
  std::vector<std::string> gone_;
  std::vector<std::string> differences_;
  std::vector<std::string> notes_;
};

}  // namespace

void apply_expectations(CaseResult& result, const Grounds& grounds) {
  if (!grounds.excuses.empty() && (is_failure(result.status) || result.judged != 0 || result.wrong))
    ExpectationMatcher(result, grounds).run();
}

}  // namespace lockstep
