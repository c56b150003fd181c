#include "reports/merge/gaps.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "reports/merge/json_file.hpp"

namespace lockstep::merge {
namespace {

constexpr unsigned kExpectedSchema = 1;

bool takes_over(const Report& later, const Report& stopped) {
  return later.stopped.empty() && later.target.name == stopped.target.name && later.shard == stopped.shard &&
         later.seed == stopped.seed && later.started >= stopped.started &&
         (later.host == stopped.host || !stopped.target.card.empty());
}

bool is_finished_by_others(const Run& run, const Night& night, const Names& names) {
  std::vector<bool> is_done(names.ids().size());
  for (const Run& other : night.runs) {
    if (!takes_over(other.head, run.head)) continue;
    for (const Entry& entry : other.entries) is_done[entry.id] = true;
  }
  return std::ranges::all_of(run.entries, [&](const Entry& entry) { return is_done[entry.id]; });
}

// As it is spelled, and with its links followed: a report may be linked into a folder, or the folder linked.
using Spellings = std::array<std::string, 2>;

Spellings spellings_of(const fs::path& path) {
  std::error_code ignored;
  return {fs::absolute(path).lexically_normal() / "", fs::weakly_canonical(path, ignored) / ""};
}

// One entry of an expected.json.
struct ExpectedRun {
  std::map<std::string, std::string> fields;
  std::uint64_t cards = 0;
  std::string note;
  std::string node;
  std::optional<std::string> lost;  // if set, no report satisfies the entry
};

// The fields of a report that an entry can ask for.
std::map<std::string, std::string> fields_of(const Report& head) {
  const TargetFacts& target = head.target;
  return {{"arch", target.arch}, {"backend", target.backend}, {"card", target.card},
          {"host", head.host},   {"shard", head.shard},       {"target", target.name}};
}

ExpectedRun read_expected(JsonValue entry) {
  std::vector<std::string> keys{"cards", "folder", "lost", "node", "note"};
  for (const auto& [key, value] : fields_of({})) keys.push_back(key);
  ExpectedRun expected;
  for (const auto& [key, value] : entry.fields()) {
    if (std::ranges::count(keys, key) == 0) throw Error("{}", unknown_name("key", shortened(key), keys));
    if (key == "cards") {
      expected.cards = value.u64();
    } else if (key == "lost") {
      expected.lost = value.text();
    } else if (key == "node") {
      expected.node = value.text();
    } else {
      (key == "note" ? expected.note : expected.fields[key]) = value.text();
    }
  }
  if (expected.fields.empty() && expected.cards == 0) throw Error("an entry asks for nothing");
  return expected;
}

struct ReportedRun {
  std::map<std::string, std::string> fields;
  Spellings file;
};

bool fits(const ReportedRun& reported, const ExpectedRun& expected, const Spellings& folder) {
  const auto has = [&](const auto& field) {
    const auto& [key, value] = field;
    return key == "folder" || reported.fields.at(key) == value ||
           (key == "host" && is_machine(reported.fields.at(key), value));
  };
  return (reported.file[0].starts_with(folder[0]) ||
          (!folder[1].empty() && reported.file[1].starts_with(folder[1]))) &&
         std::ranges::all_of(expected.fields, has);
}

void check_expected(Night& night, const std::vector<ReportedRun>& reported_runs, const ExpectedRun& expected,
                    const fs::path& file) {
  const auto within = expected.fields.find("folder");
  const Spellings folder = spellings_of(fs::absolute(file).parent_path() /
                                        (within == expected.fields.end() ? "" : within->second));
  if (!expected.node.empty()) night.nodes.insert(expected.node);
  bool has_report = false;
  std::set<std::string> cards;
  for (const ReportedRun& reported : reported_runs) {
    if (expected.lost || !fits(reported, expected, folder)) continue;
    has_report = true;
    if (const std::string& card = reported.fields.at("card"); !card.empty()) cards.insert(card);
    if (cards.size() >= expected.cards) return;
  }
  Gap gap{.why = has_report ? fmt::format("{} cards were meant to run, and {} reported", expected.cards,
                                          cards.size())
                            : "it was meant to run, and has no report"};
  if (expected.lost) gap.why = *expected.lost;
  if (!expected.note.empty()) gap.why += ": " + expected.note;
  std::vector<std::string> parts;
  for (const auto& [key, value] : expected.fields) {
    parts.push_back(fmt::format("{} {}", key, value));
    if (key == "target") gap.target = value;
    if (key == "shard") gap.shard = value;
    if (key == "host") gap.node = value;
  }
  if (!expected.node.empty()) gap.node = expected.node;
  gap.what = parts.empty() ? file.string() : join(parts, ", ");
  gap.kind = fmt::format("expected {}; {} cards reported", gap.what, cards.size());
  night.gaps.push_back(std::move(gap));
}

}  // namespace

void add_stopped_runs(Night& night, const Names& names) {
  for (const Run& run : night.runs) {
    const Report& head = run.head;
    if (head.stopped.empty() || is_finished_by_others(run, night, names)) continue;
    night.gaps.push_back(
        {.what = run.file,
         .why = fmt::format("the run on {} stopped: {}", head.host, first_line(head.stopped)),
         .target = head.target.name,
         .shard = head.shard,
         .kind = fmt::format("stopped {} {}", head.host, head.shard)});
  }
}

void add_idle_targets(Night& night) {
  if (std::ranges::none_of(night.runs, &Run::has_tested)) return;
  std::map<std::pair<std::string, std::string>, bool> is_idle;  // by target and machine
  for (const Run& run : night.runs) {
    // One that stopped has a gap of its own.
    if (!run.counts_tonight() || (!run.head.stopped.empty() && !run.has_tested)) continue;
    is_idle.try_emplace({run.head.target.name, run.head.host}, true).first->second &= !run.has_tested;
  }
  for (const auto& [place, idle] : is_idle) {
    const auto& [name, host] = place;
    if (idle)
      night.gaps.push_back({.what = name,
                            .why = "it judged and compiled nothing on " + host,
                            .target = name,
                            .kind = "idle " + host});
  }
}

void add_unmet_expectations(Night& night, const fs::path& file) {
  std::vector<ReportedRun> reported_runs;
  for (const Run& run : night.runs) {
    if (run.counts_tonight()) reported_runs.push_back({fields_of(run.head), spellings_of(run.file)});
  }
  try {
    const JsonFile json(file);
    const JsonValue document = json.root();
    if (document["schema"].u32() != kExpectedSchema) throw Error("its schema is not {}", kExpectedSchema);
    for (const JsonValue entry : document["expected"].elements())
      check_expected(night, reported_runs, read_expected(entry), file);
  } catch (const Error& error) {
    night.gaps.push_back({file, fmt::format("the list of what was to run is damaged: {}", error.what())});
  }
}

}  // namespace lockstep::merge
