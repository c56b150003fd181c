#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/merge/benchmarks.hpp"
#include "reports/merge/night.hpp"

namespace lockstep::merge {

struct Place {
  const Target* target = nullptr;
  const Entry* entry = nullptr;
};

// Some text, and how often it was met.
struct Tallied {
  std::string text;
  std::size_t count = 0;
};

// The commonest first.
std::vector<Tallied> by_count(const std::map<std::string, std::size_t>& counts);

// The cases that have one cause, or else one reason.
struct Group {
  std::string label;  // the cause's id, or the reason
  const Cause* cause = nullptr;
  std::vector<Place> places;  // the first is the best example
  std::size_t targets = 0;
  std::vector<Tallied> operations;
  std::vector<Tallied> changes;  // with the number of its targets that have each
  std::string blame;             // a sentence, if siblings tell
};

struct Section {
  std::vector<Group> groups;
  std::size_t count = 0;  // of cases
};

// A card that fails what most of its siblings pass.
struct Suspect {
  std::vector<Place> places;
  std::size_t siblings = 0;  // the most that pass any one of those; 0 if only an earlier night showed it
};

// What a night shows, beside its baseline if it has one. It points into the night and the names.
struct Findings {
  const Night& night;
  const Names& names;
  bool has_baseline = false;
  std::size_t baseline_gaps = 0;
  bool baseline_is_brief = false;  // a snapshot of the first release, with statuses and causes alone

  std::vector<std::string> labels;  // of each reason
  Section fresh;                    // with no baseline, every failure
  Section fixed;
  Section lost;  // missing cases that no gap accounts for
  Section reduced;
  Section standing;
  std::vector<Suspect> suspects;
  std::vector<Tallied> changes;
  std::vector<BenchmarkChange> benchmarks;
  Counts counts;
  std::string accept_command;  // for all its losses, if it has any

  [[nodiscard]] const std::string& id_of(const Place& place) const { return names.ids()[place.entry->id]; }
  [[nodiscard]] std::string details_of(const Place& place) const;
  [[nodiscard]] bool tested_nothing() const;
  [[nodiscard]] int exit_status() const;
};

// Marks the night's entries, and adds to it what only the baseline has and no one has accepted.
Findings examine(Night& night, Names& names, const std::optional<Night>& baseline,
                 const std::vector<Acceptance>& accepted);

}  // namespace lockstep::merge
