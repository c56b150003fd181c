#include "reports/merge/compare.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/letters.hpp"
#include "base/text.hpp"

namespace lockstep::merge {
namespace {

bool is_an_error(const Reason& reason) { return reason.causes.empty() && !reason.is_vague; }

bool has_another_cause(const Reason& now, const Reason& before, Status status) {
  if (status == Status::Fail && is_an_error(now) != is_an_error(before)) return true;
  return !now.causes.empty() && !before.causes.empty() &&
         std::ranges::find_first_of(now.causes, before.causes, {}, &Cause::id, &Cause::id) ==
             now.causes.end();
}

// The length of the path that `text` starts with, with any line and column; or of the address; or else 0.
std::size_t place_at(std::string_view text) {
  constexpr std::size_t kDigitsOfAWord = 8;  // as many as that may be a value or an error's code
  const auto end_of = [&](std::size_t found) { return std::min(found, text.size()); };
  if (text.starts_with("0x")) {
    const std::size_t end = end_of(text.find_first_not_of(kHexDigits, 2));
    return end > 2 + kDigitsOfAWord ? end : 0;
  }
  if (!any_glob_matches({"/*", "./*", "../*"}, text.substr(0, 3))) return 0;
  const std::size_t end = end_of(text.find_first_of(" \t'\"`,:;()"));
  return end == 1 ? 0 : end_of(text.find_first_not_of("0123456789:(),", end));
}

// Scratch folders and addresses change from run to run.
std::string without_places(std::string_view line) {
  std::string kept;
  for (bool starts_word = true; !line.empty();) {
    const std::size_t skipped = starts_word ? place_at(line) : 0;
    if (skipped == 0) kept += line[0];
    starts_word = is_one_of(line[0], " \t'\"`([<=:,@");
    line.remove_prefix(std::max<std::size_t>(skipped, 1));
  }
  return kept;
}

// For each error, how often it came on fixed inputs. A crash may have only its message.
std::map<std::string, std::uint64_t> errors_of(const Failure& failure, const Names& names) {
  std::map<std::string, std::uint64_t> errors;
  for (const Trouble& error : failure.symptoms->errors)
    errors[without_places(error.name)] += error.on_fixed_inputs;
  const Reason& reason = names.reasons()[failure.reason];
  if (errors.empty() && is_an_error(reason)) errors[without_places(reason.text)] = 0;
  return errors;
}

bool has_another_error(const Failure& now, const Failure& before, const Names& names) {
  const std::map<std::string, std::uint64_t> known = errors_of(before, names);
  return std::ranges::any_of(errors_of(now, names), [&](const auto& error) {
    return !known.contains(error.first) || error.second > known.at(error.first);
  });
}

// Whether the baseline's failure of a case makes tonight's an older one.
bool is_same_failure(const Failure& now, const Failure& before, bool has_same_seed, const Names& names) {
  if (now.status != before.status ||
      has_another_cause(names.reasons()[now.reason], names.reasons()[before.reason], now.status))
    return false;
  if (!now.symptoms || !before.symptoms) return true;
  const Failure::Symptoms& is = *now.symptoms;
  const Failure::Symptoms& was = *before.symptoms;
  const bool has_same_inputs = has_same_seed || !is.seeded;
  if ((has_same_inputs && is.mismatched > was.mismatched) || is.on_fixed_inputs > was.on_fixed_inputs)
    return false;
  return (was.strayed || !is.strayed) && !has_another_error(now, before, names);
}

bool is_new(const FailedCase& one, const std::vector<FailedCase>& earlier, const Names& names) {
  const Failure& now = names.failures()[one.failure];
  const auto is_same = [&](const FailedCase& other) {
    const Failure& before = names.failures()[other.failure];
    return is_same_failure(now, before, now.seed == before.seed, names);
  };
  return std::ranges::none_of(std::ranges::equal_range(earlier, one.id, {}, &FailedCase::id), is_same);
}

// Each run's failure is weighed, so that an older one on one machine hides no new one on another. The worst
// result stands for the case only if it is new.
void mark_new_failures(Target& target, const std::vector<FailedCase>& earlier, const Names& names) {
  for (const bool is_worst : {true, false}) {
    for (const FailedCase& one : target.failures) {
      Entry& entry = *target.find(one.id);
      if (entry.change == Change::New || (is_worst && one.run != entry.run) || !is_new(one, earlier, names))
        continue;
      entry.change = Change::New;
      entry.status = names.failures()[one.failure].status;
      entry.reason = names.failures()[one.failure].reason;
      entry.run = one.run;
    }
  }
}

// A pass proves nothing after a failure that came and went, or one on inputs that were not drawn again.
bool would_recur(const Entry& before, bool has_same_seed) {
  return (before.failed() || before.status == Status::Known) && before.status != Status::Flaky &&
         (has_same_seed || !before.needs_seed);
}

// A case that is `fixed` gave the right values.
bool went_wrong(const Entry& entry) { return entry.failed() && entry.status != Status::Fixed; }

// A card stays suspect while it fails, whatever has become of its siblings.
void follow_failures(Target& target, const Target& before) {
  const bool has_same_seed = target.setting(kSeed) == before.setting(kSeed);
  for (const Entry& earlier : before.entries) {
    Entry* now = earlier.failed() || earlier.status == Status::Known ? target.find(earlier.id) : nullptr;
    if (now == nullptr) continue;
    if (went_wrong(*now) && earlier.blame == Blame::Card) now->blame = Blame::Card;
    if ((now->status == Status::Pass || now->status == Status::Compiled) &&
        would_recur(earlier, has_same_seed)) {
      now->change = Change::Fixed;
      now->reason = earlier.reason;
    }
  }
}

std::vector<std::string> changes_between(const Target& before, const Target& now) {
  std::map<std::string, std::string> all = now.settings;
  all.insert(before.settings.begin(), before.settings.end());
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  std::vector<std::string> changes;
  for (const auto& [name, value] : all) {
    if (before.setting(name) != now.setting(name))
      changes.push_back(
          fmt::format("{}: {} → {}", name, shown(before.setting(name)), shown(now.setting(name))));
  }
  return changes;
}

// Cards with the same of this should agree.
std::string software_of(const Target& target, bool with_seed) {
  std::vector<std::string> parts{kind_of(target.facts), target.facts.device};
  for (const auto& [name, value] : target.settings) {
    if (name != kHost && name != kTier && name != kShard && (with_seed || name != kSeed))
      parts.insert(parts.end(), {name, value});
  }
  return join(parts, "\n");
}

struct Votes {
  std::uint32_t right = 0;
  std::uint32_t wrong = 0;
};

std::vector<Votes> votes_of(const std::vector<Target*>& siblings, std::size_t ids, bool with_seed) {
  std::vector<Votes> votes(ids);
  for (const Target* target : siblings) {
    for (const Entry& entry : target->entries) {
      if (went_wrong(entry) && (with_seed || !entry.needs_seed)) ++votes[entry.id].wrong;
      // A known failure is no witness against a card whose run merely had other expectations.
      if (entry.status == Status::Pass) ++votes[entry.id].right;
    }
  }
  return votes;
}

void lay_blame(Target& target, const std::vector<Votes>& votes, bool with_seed) {
  for (Entry& entry : target.entries) {
    if (!went_wrong(entry) || entry.needs_seed != with_seed) continue;
    const auto [right, wrong] = votes[entry.id];
    if (right == 0 && wrong > 1) entry.blame = Blame::Software;
    // Between two cards, the oracle has the casting vote.
    if (right > wrong || (right == 1 && wrong == 1)) {
      entry.blame = Blame::Card;
      target.siblings = std::max(target.siblings, right);
    }
  }
}

}  // namespace

void compare(Night& night, const Night& baseline, const Names& names) {
  for (auto& [name, target] : night.targets) {
    const auto before = baseline.targets.find(name);
    if (before == baseline.targets.end()) {
      mark_new_failures(target, {}, names);
      target.changes = {"the target is not in the baseline"};
    } else {
      mark_new_failures(target, before->second.failures, names);
      follow_failures(target, before->second);
      target.changes = changes_between(before->second, target);
    }
  }
}

void lay_blame(Night& night, const Names& names) {
  // A failure on random inputs alone is held only against the cards that had those inputs.
  for (const bool with_seed : {false, true}) {
    std::map<std::string, std::vector<Target*>> families;
    for (auto& [name, target] : night.targets) {
      if (!target.facts.card.empty()) families[software_of(target, with_seed)].push_back(&target);
    }
    for (const auto& [software, siblings] : families) {
      if (siblings.size() == 1) continue;
      const std::vector<Votes> votes = votes_of(siblings, names.ids().size(), with_seed);
      for (Target* target : siblings) lay_blame(*target, votes, with_seed);
    }
  }
}

std::vector<Suspect> suspects_of(const Night& night) {
  std::map<std::string, Suspect> by_card;
  for (const auto& [name, target] : night.targets) {
    for (const Entry& entry : target.entries) {
      if (entry.blame != Blame::Card) continue;
      Suspect& suspect = by_card[target.facts.card];
      suspect.places.push_back({&target, &entry});
      suspect.siblings = std::max<std::size_t>(suspect.siblings, target.siblings);
    }
  }
  std::vector<Suspect> suspects;
  for (auto& [card, suspect] : by_card) suspects.push_back(std::move(suspect));
  std::ranges::sort(suspects, [](const Suspect& a, const Suspect& b) {
    if (a.places.size() != b.places.size()) return a.places.size() > b.places.size();
    return a.places[0].target->facts.card < b.places[0].target->facts.card;
  });
  return suspects;
}

}  // namespace lockstep::merge
