#include "reports/merge/compare.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "reports/merge/same_failure.hpp"

namespace lockstep::merge {
namespace {

// Each run's failure is weighed, so that an older one on one machine hides no new one on another. The worst
// result stands for the case only if it is new.
void mark_new_failures(Target& target, const std::vector<FailedCase>& before, const Names& names) {
  EarlierFailures earlier(before, names);
  for (const bool is_worst : {true, false}) {
    for (const FailedCase& one : target.failures) {
      Entry& entry = *target.find(one.id);
      if (entry.change == Change::New || (is_worst && one.run != entry.run) || earlier.cover(one)) continue;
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
      // A known failure is no evidence against a card whose run merely had other expectations.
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
