#include "reports/merge/losses.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "reports/merge/find.hpp"

namespace lockstep::merge {
namespace {

std::set<std::string> machines_of(const Target& target) {
  std::set<std::string> machines;
  for (const std::string& one : split(target.setting(kHost), ',')) machines.emplace(trimmed(one));
  machines.erase("");
  return machines;
}

void raise_due(Entry& now, const Entry& before, Names& names) {
  if (now.coverage == before.coverage) return;
  Coverage coverage = names.coverages()[now.coverage];
  coverage.due = most_of(coverage.due, names.coverages()[before.coverage].due);
  now.coverage = names.number(coverage, now.id);
}

// For each kind of target whose cards share the cases out, a card that has each id.
using Holders = std::map<std::string, std::vector<Target*>>;

Holders holders_of(Night& night, const Names& names) {
  Holders kinds;
  for (auto& [name, target] : night.targets) {
    if (!target.shares_cases) continue;
    std::vector<Target*>& holders = kinds[kind_of(target.facts)];
    holders.resize(names.ids().size());
    for (const Entry& entry : target.entries) {
      if (entry.presence != Presence::Absent) holders[entry.id] = &target;
    }
  }
  return kinds;
}

void inherit_cases(Target& target, const Target& before, const Holders& holders, Names& names) {
  const bool may_move = !target.runs.empty() && target.shares_cases && before.shares_cases;
  std::vector<Entry>& entries = target.entries;
  const std::size_t count = entries.size();
  std::size_t at = 0;
  for (const Entry& earlier : before.entries) {
    while (at < count && entries[at].id < earlier.id) ++at;
    if (at < count && entries[at].id == earlier.id) {
      raise_due(entries[at], earlier, names);
    } else if (Target* holder = may_move ? holders.at(kind_of(target.facts))[earlier.id] : nullptr) {
      raise_due(*holder->find(earlier.id), earlier, names);
    } else {
      raise_due(entries.emplace_back(Entry{.id = earlier.id, .presence = Presence::Absent}), earlier, names);
    }
  }
  if (entries.size() == count) return;
  if (count != 0) std::ranges::sort(entries, {}, &Entry::id);
  // A card that had every case still owes them all.
  target.shares_cases &= before.shares_cases;
}

void inherit_machines(Target& target, const Target& before) {
  target.absent_machines.merge(machines_of(before));
  target.absent_machines.insert(before.absent_machines.begin(), before.absent_machines.end());
  for (const std::string& machine : machines_of(target)) target.absent_machines.erase(machine);
}

// An adapter that does not start cannot say its name, and comes back under another.
std::set<std::string> renamed_targets(const Night& night, const Night& baseline) {
  const bool has_newcomer = std::ranges::any_of(night.targets, [&](const auto& named) {
    const auto before = baseline.targets.find(named.first);
    return named.second.facts.reach != "none" && !named.second.runs.empty() &&
           (before == baseline.targets.end() ||
            std::ranges::all_of(before->second.entries, &Entry::is_missing));
  });
  std::set<std::string> names;
  for (const auto& [name, target] : baseline.targets) {
    if (has_newcomer && target.facts.reach == "none" && name.starts_with("adapter-")) names.insert(name);
  }
  return names;
}

// One gap for a name is enough.
void add_gone(Night& night, Gap gap) {
  gap.kind = kGone;
  const auto has_its_name = [&](const Gap& other) { return other.name() == gap.name(); };
  if (std::ranges::none_of(night.gaps, has_its_name)) night.gaps.push_back(std::move(gap));
}

void inherit_targets(Night& night, const Night& baseline, Names& names) {
  const std::set<std::string> renamed = renamed_targets(night, baseline);
  const Holders holders = holders_of(night, names);
  for (const auto& [name, before] : baseline.targets) {
    if (renamed.contains(name)) continue;
    const auto [now, is_gone] = night.targets.try_emplace(
        name,
        Target{.facts = before.facts, .settings = before.settings, .shares_cases = before.shares_cases});
    if (is_gone) {
      const std::string host = before.setting(kHost);
      const std::string why =
          fmt::format("it is in the baseline{}{}, and has no report", host.empty() ? "" : ", on ", host);
      add_gone(night, {name, why, name});
    }
    inherit_cases(now->second, before, holders, names);
    inherit_machines(now->second, before);
  }
  for (const Gap& gap : baseline.gaps) {
    if (is_name_of_target(gap.target) && !night.targets.contains(gap.target) && !renamed.contains(gap.target))
      add_gone(night, {gap.target, "it has no report, and had no sound one in the baseline", gap.target});
  }
}

void inherit_nodes(Night& night, const Night& baseline) {
  std::set<std::string> nodes = baseline.nodes;
  for (const Gap& gap : baseline.gaps) nodes.insert(gap.node);
  for (const std::string& node : nodes) {
    const auto is_from_it = [&](const Run& run) { return is_machine(run.head.host, node); };
    if (node.empty() || night.nodes.contains(node) || std::ranges::any_of(night.runs, is_from_it)) continue;
    add_gone(night,
             {.what = "node " + node, .why = "it was meant to run before, and has no report", .node = node});
  }
}

bool drop_gaps(Night& night, const Acceptance& acceptance) {
  return std::erase_if(night.gaps, [&](const Gap& gap) {
           return gap.name() == acceptance.name && (gap.kind == acceptance.kind || gap.kind == kGone);
         }) != 0;
}

bool drop_suspicion(Entry& entry) {
  if (entry.blame != Blame::Card) return false;
  entry.blame = Blame::Unknown;
  return true;
}

// `then` is what was seen of the case when its loss was accepted.
bool drop_loss(Entry& entry, const Extent& then, Names& names) {
  const auto [seen, due] = names.coverages()[entry.coverage];
  if (!entry.is_missing() && shortfall_of({seen, due}) == Shortfall::None) return false;
  if (shortfall_of({seen, least_of(due, then)}) != Shortfall::None) return false;
  entry.coverage = names.number(Coverage{seen, least_of(due, seen)}, entry.id);
  entry.presence = entry.presence == Presence::Absent ? Presence::Retired : Presence::Reported;
  return true;
}

// Leaves it with the cases that it was used for.
bool drop_cases(Night& night, Acceptance& acceptance, Names& names) {
  const auto named = night.targets.find(acceptance.name);
  if (named == night.targets.end()) return false;
  Target& target = named->second;
  std::erase_if(acceptance.cases, [&](const AcceptedCase& one) {
    Entry* entry = target.find(one.id);
    if (entry == nullptr) return true;
    const Extent then = names.coverages()[one.coverage].seen;
    return !(acceptance.kind == kSuspect ? drop_suspicion(*entry) : drop_loss(*entry, then, names));
  });
  std::erase_if(target.entries, [](const Entry& entry) { return entry.presence == Presence::Retired; });
  if (target.entries.empty()) night.targets.erase(named);
  return !acceptance.cases.empty();
}

std::string words_for(Shortfall shortfall, const Entry& entry, const Target& target, const Names& names) {
  if (shortfall == Shortfall::Values) return "Judges fewer values than before";
  if (shortfall == Shortfall::Machines) {
    const std::set<std::string>& absent = target.absent_machines;
    return fmt::format("Runs on fewer machines than before{}{}", absent.empty() ? "" : "; no report from ",
                       join({absent.begin(), absent.end()}, ", "));
  }
  // A result that is fixed has the baseline's reason.
  const std::string why = entry.change == Change::Fixed ? "" : names.reasons()[entry.reason].text;
  return fmt::format("{}{}{}",
                     shortfall == Shortfall::Part ? "Was whole before, and now the backend lacks a part"
                                                  : "Ran before, and is now " + name_of(entry.status),
                     why.empty() ? "" : ": ", why);
}

void mark_losses(Target& target, bool has_gap, Names& names) {
  bool lacks_machines = false;
  for (Entry& entry : target.entries) {
    if (entry.is_missing()) {
      const char* why = entry.presence == Presence::Absent ? "In the baseline, and in no report now"
                                                           : "Its run stopped before it";
      entry.reason = has_gap ? 0 : names.number(Reason{why});
      continue;
    }
    const Shortfall shortfall = shortfall_of(names.coverages()[entry.coverage]);
    if (shortfall == Shortfall::None) continue;
    lacks_machines |= shortfall == Shortfall::Machines;
    entry.presence = shortfall == Shortfall::Depth ? Presence::Lost : Presence::Reduced;
    if (entry.failed()) continue;
    entry.reason = names.number(Reason{words_for(shortfall, entry, target, names)});
    entry.change = Change::None;
  }
  if (!lacks_machines) target.absent_machines.clear();
}

}  // namespace

void inherit_coverage(Night& night, const Night& baseline, Names& names) {
  inherit_targets(night, baseline, names);
  inherit_nodes(night, baseline);
  for (const Gap& gap : baseline.gaps) {
    if (gap.kind == kForgotten) night.gaps.push_back(gap);
  }
}

void apply_acceptances(Night& night, const std::vector<Acceptance>& acceptances, Names& names) {
  for (Acceptance one : acceptances) {
    if (one.cases.empty() ? drop_gaps(night, one) : drop_cases(night, one, names))
      night.accepted.push_back(std::move(one));
  }
}

void mark_losses(Night& night, Names& names) {
  for (auto& [name, target] : night.targets)
    mark_losses(target, std::ranges::count(night.gaps, name, &Gap::target) != 0, names);
}

std::set<std::string> names_of_losses(const Night& night) {
  std::set<std::string> names;
  for (const Gap& gap : night.gaps) names.insert(gap.name());
  const auto is_loss = [](const Entry& entry) { return entry.has_shrunk() || entry.blame == Blame::Card; };
  for (const auto& [name, target] : night.targets) {
    if (std::ranges::any_of(target.entries, is_loss)) names.insert(name);
  }
  return names;
}

}  // namespace lockstep::merge
