#include "reports/merge/gaps.hpp"

#include <algorithm>
#include <set>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "reports/merge/rapid.hpp"

namespace lockstep::merge {
namespace {

constexpr int kRosterSchema = 1;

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
struct Wanted {
  std::map<std::string, std::string> fields;
  std::uint64_t cards = 0;
  std::string note;
  std::string node;
  std::optional<std::string> lost;  // then no report answers it
};

// What it can ask of a report.
std::map<std::string, std::string> fields_of(const Report& head) {
  const TargetFacts& target = head.target;
  return {{"arch", target.arch}, {"backend", target.backend}, {"card", target.card},
          {"host", head.host},   {"shard", head.shard},       {"target", target.name}};
}

Wanted read_wanted(const rapidjson::Value& entry) {
  std::vector<std::string> keys{"cards", "folder", "lost", "node", "note"};
  for (const auto& [key, value] : fields_of({})) keys.push_back(key);
  Wanted wanted;
  for (const auto& field : entry.GetObject()) {
    const std::string key = text_of(field.name);
    if (std::ranges::count(keys, key) == 0) throw Error("{}", unknown_name("key", shortened(key), keys));
    if (key == "cards") {
      wanted.cards = field.value.GetUint64();
    } else if (key == "lost") {
      wanted.lost = text_of(field.value);
    } else if (key == "node") {
      wanted.node = text_of(field.value);
    } else {
      (key == "note" ? wanted.note : wanted.fields[key]) = text_of(field.value);
    }
  }
  if (wanted.fields.empty() && wanted.cards == 0) throw Error("an entry asks for nothing");
  return wanted;
}

struct Answer {
  std::map<std::string, std::string> fields;
  Spellings file;
};

bool fits(const Answer& answer, const Wanted& wanted, const Spellings& folder) {
  const auto has = [&](const auto& field) {
    const auto& [key, value] = field;
    return key == "folder" || answer.fields.at(key) == value ||
           (key == "host" && is_machine(answer.fields.at(key), value));
  };
  return (answer.file[0].starts_with(folder[0]) ||
          (!folder[1].empty() && answer.file[1].starts_with(folder[1]))) &&
         std::ranges::all_of(wanted.fields, has);
}

void check_wanted(Night& night, const std::vector<Answer>& answers, const Wanted& wanted,
                  const fs::path& file) {
  const auto within = wanted.fields.find("folder");
  const Spellings folder =
      spellings_of(fs::absolute(file).parent_path() / (within == wanted.fields.end() ? "" : within->second));
  if (!wanted.node.empty()) night.nodes.insert(wanted.node);
  bool is_answered = false;
  std::set<std::string> cards;
  for (const Answer& answer : answers) {
    if (wanted.lost || !fits(answer, wanted, folder)) continue;
    is_answered = true;
    if (const std::string& card = answer.fields.at("card"); !card.empty()) cards.insert(card);
    if (cards.size() >= wanted.cards) return;
  }
  Gap gap{.why = is_answered
                     ? fmt::format("{} cards were meant to run, and {} reported", wanted.cards, cards.size())
                     : "it was meant to run, and has no report"};
  if (wanted.lost) gap.why = *wanted.lost;
  if (!wanted.note.empty()) gap.why += ": " + wanted.note;
  std::vector<std::string> parts;
  for (const auto& [key, value] : wanted.fields) {
    parts.push_back(fmt::format("{} {}", key, value));
    if (key == "target") gap.target = value;
    if (key == "shard") gap.shard = value;
    if (key == "host") gap.node = value;
  }
  if (!wanted.node.empty()) gap.node = wanted.node;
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
  std::vector<Answer> answers;
  for (const Run& run : night.runs) {
    if (run.counts_tonight()) answers.push_back({fields_of(run.head), spellings_of(run.file)});
  }
  try {
    const rapidjson::Document roster = read_document(file);
    if (roster["schema"].GetInt() != kRosterSchema) throw Error("its schema is not {}", kRosterSchema);
    for (const rapidjson::Value& entry : roster["expected"].GetArray())
      check_wanted(night, answers, read_wanted(entry), file);
  } catch (const Error& error) {
    night.gaps.push_back({file, fmt::format("the list of what was to run is damaged: {}", error.what())});
  }
}

}  // namespace lockstep::merge
