#include "reports/merge/findings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "reports/best_cause.hpp"
#include "reports/merge/compare.hpp"
#include "reports/merge/losses.hpp"
#include "reports/merge/wording.hpp"

namespace lockstep::merge {
namespace {

// For each reason.
std::vector<const Cause*> best_causes(const Night& night, const Names& names) {
  std::vector<std::size_t> uses(names.reasons().size());
  for (const auto& [name, target] : night.targets) {
    for (const Entry& entry : target.entries) ++uses[entry.reason];
  }
  std::map<std::string, std::size_t> support;
  for (std::size_t n = 0; n < uses.size(); ++n) {
    for (const Cause& cause : names.reasons()[n].causes) support[cause.id] += uses[n];
  }
  std::vector<const Cause*> best;
  for (const Reason& reason : names.reasons()) best.push_back(best_supported(reason.causes, support));
  return best;
}

// The seed is meant to change every night, so it comes last.
std::vector<Tallied> changes_among(const std::vector<const Target*>& targets) {
  std::map<std::string, std::size_t> counts;
  for (const Target* target : targets) {
    for (const std::string& change : target->changes) ++counts[change];
  }
  std::vector<Tallied> changes;
  std::vector<Tallied> seeds;
  for (Tallied& one : by_count(counts))
    (one.text.starts_with(fmt::format("{}: ", kSeed)) ? seeds : changes).push_back(std::move(one));
  changes.insert(changes.end(), seeds.begin(), seeds.end());
  return changes;
}

std::string blame_for(const std::vector<Place>& places) {
  const auto count = [&](Blame blame) {
    return static_cast<std::size_t>(
        std::ranges::count(places, blame, [](const Place& place) { return place.entry->blame; }));
  };
  const std::size_t card = count(Blame::Card);
  const std::size_t software = count(Blame::Software);
  if (card == places.size()) return "Likely the card: its siblings pass with the same software.";
  if (card == 0) return software == 0 ? "" : "Likely the software: sibling cards fail alike.";
  return fmt::format("Suspect cards, whose siblings pass, have {} of these.", counted(card, "case"));
}

void describe(Group& group, const Findings& findings) {
  std::vector<const Target*> targets;
  std::map<std::string, std::size_t> operations;
  for (const Place& place : group.places) {
    if (targets.empty() || targets.back() != place.target) targets.push_back(place.target);
    ++operations[operation_of(findings.id_of(place))];
  }
  group.targets = targets.size();
  group.operations = by_count(operations);
  group.changes = changes_among(targets);
  group.blame = blame_for(group.places);
  const auto example = std::ranges::find_if(group.places, [&](const Place& place) {
    return place.entry->failed() && findings.night.runs[place.entry->run].details.contains(place.entry->id);
  });
  if (example != group.places.end()) std::iter_swap(group.places.begin(), example);
}

Section section_of(const Findings& findings, const std::vector<const Cause*>& causes,
                   bool (*belongs)(const Entry&, bool has_baseline)) {
  Section section;
  std::map<std::string_view, Group> groups;
  for (const auto& [name, target] : findings.night.targets) {
    for (const Entry& entry : target.entries) {
      if (!belongs(entry, findings.has_baseline)) continue;
      groups[findings.labels[entry.reason]].places.push_back({&target, &entry});
      ++section.count;
    }
  }
  for (auto& [label, group] : groups) {
    group.label = label;
    group.cause = causes[group.places[0].entry->reason];
    describe(group, findings);
    section.groups.push_back(std::move(group));
  }
  // What says why comes before what does not.
  std::ranges::sort(section.groups, {}, [&](const Group& group) {
    return std::tuple(findings.names.reasons()[group.places[0].entry->reason].is_vague,
                      SIZE_MAX - group.places.size(), std::string_view(group.label));
  });
  return section;
}

}  // namespace

std::vector<Tallied> by_count(const std::map<std::string, std::size_t>& counts) {
  std::vector<Tallied> all;
  for (const auto& [text, count] : counts) all.push_back({text, count});
  std::ranges::sort(all, {}, [](const Tallied& one) {
    return std::pair(SIZE_MAX - one.count, std::string_view(one.text));
  });
  return all;
}

std::string Findings::details_of(const Place& place) const {
  if (!place.entry->failed()) return "";
  const std::map<std::uint32_t, std::string>& details = night.runs[place.entry->run].details;
  const auto found = details.find(place.entry->id);
  return (place.entry->disputed ? "  it passed in another run of this target\n" : "") +
         (found == details.end() ? "" : found->second);
}

bool Findings::tested_nothing() const { return std::ranges::none_of(night.runs, &Run::has_tested); }

int Findings::exit_status() const {
  const bool is_incomplete = !night.gaps.empty() || counts.cases[kMissing] != 0 || reduced.count != 0;
  if (fresh.count != 0 || !suspects.empty() || (has_baseline && is_incomplete)) return 1;
  return is_incomplete || tested_nothing() ? 2 : 0;
}

Findings examine(Night& night, Names& names, const std::optional<Night>& baseline,
                 const std::vector<Acceptance>& accepted) {
  if (baseline) {
    compare(night, *baseline, names);
    inherit_coverage(night, *baseline, names);
  }
  lay_blame(night, names);
  apply_acceptances(night, accepted, names);
  mark_losses(night, names);
  Findings findings{night, names, baseline.has_value(), baseline ? baseline->gaps.size() : 0};
  findings.baseline_is_brief = baseline && baseline->stamps.empty() && !baseline->targets.empty();
  findings.suspects = suspects_of(night);
  std::vector<const Target*> targets;
  for (auto& [name, target] : night.targets) {
    for (const Entry& entry : target.entries) ++target.counts.cases.at(state_of(entry));
    findings.counts += target.counts;
    targets.push_back(&target);
  }
  findings.changes = changes_among(targets);
  findings.benchmarks = compare_measures(night.measures, baseline ? baseline->measures : Measures());

  const std::vector<const Cause*> causes = best_causes(night, names);
  for (std::size_t n = 0; n < causes.size(); ++n)
    findings.labels.push_back(causes[n] != nullptr ? causes[n]->id : names.reasons()[n].text);
  findings.fresh = section_of(findings, causes, [](const Entry& entry, bool has_baseline) {
    return has_baseline ? entry.change == Change::New : entry.failed();
  });
  findings.standing = section_of(findings, causes, [](const Entry& entry, bool has_baseline) {
    return has_baseline && entry.failed() && entry.change != Change::New;
  });
  findings.fixed =
      section_of(findings, causes, [](const Entry& entry, bool) { return entry.change == Change::Fixed; });
  findings.lost = section_of(
      findings, causes, [](const Entry& entry, bool) { return entry.is_missing() && entry.reason != 0; });
  findings.reduced = section_of(findings, causes,
                                [](const Entry& entry, bool) { return entry.presence == Presence::Reduced; });
  return findings;
}

}  // namespace lockstep::merge
