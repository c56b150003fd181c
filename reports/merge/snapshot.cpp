#include "reports/merge/snapshot.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "reports/merge/escape.hpp"
#include "reports/merge/json_file.hpp"

namespace lockstep::merge {
namespace {

constexpr unsigned kSnapshotSchema = 1;

constexpr std::array<std::pair<const char*, std::string TargetFacts::*>, 9> kFacts{
    {{"name", &TargetFacts::name},
     {"backend", &TargetFacts::backend},
     {"binding", &TargetFacts::binding},
     {"device", &TargetFacts::device},
     {"card", &TargetFacts::card},
     {"arch", &TargetFacts::arch},
     {"code", &TargetFacts::code},
     {"reach", &TargetFacts::reach},
     {"math", &TargetFacts::math}}};

std::string reason_json(const Reason& reason) {
  return fmt::format(R"({{"text":{},"vague":{},"causes":{}}})", json_text(reason.text), reason.is_vague,
                     json_list(reason.causes, [](const Cause& cause) {
                       return fmt::format("[{},{},{},{}]", json_text(cause.id), json_text(cause.summary),
                                          json_text(cause.fix), cause.tied);
                     }));
}

Reason read_reason(JsonValue json) {
  Reason reason{.text = json["text"].text(), .is_vague = json["vague"].flag()};
  for (const JsonValue cause : json["causes"].elements())
    reason.causes.push_back({cause[0].text(), cause[1].text(), cause[2].text(), "", cause[3].flag()});
  return reason;
}

// The third value of a stretch.
enum Flag : std::uint8_t { NeedsSeed = 1, IsSuspect = 2, IsReduced = 4 };

std::string extent_json(const Extent& extent) {
  return fmt::format("[{},{},{},{}]", extent.values, extent.machines, static_cast<int>(extent.depth),
                     extent.is_whole);
}

Extent read_extent(JsonValue json) {
  if (json[2].u32() > static_cast<unsigned>(Depth::Judged)) throw Error("a number is out of range");
  return {json[0].u64(), json[1].u32(), static_cast<Depth>(json[2].u32()), json[3].flag()};
}

std::string symptoms_json(const Failure::Symptoms& one) {
  const std::string errors = json_list(one.errors, [](const FailureCount& error) {
    return fmt::format("[{},{},{}]", json_text(error.name), error.count, error.on_fixed_inputs);
  });
  return fmt::format("[{},{},{},{},{},{}]", one.seeded, one.strayed, one.mismatched, one.on_fixed_inputs,
                     errors, json_text(one.wrong));
}

Failure::Symptoms read_symptoms(JsonValue json) {
  Failure::Symptoms one{json[0].flag(), json[1].flag(), json[2].u64(), json[3].u64()};
  for (const JsonValue error : json[4].elements())
    one.errors.push_back({error[0].text(), error[1].u64(), error[2].u64()});
  one.wrong = json[5].text();
  return one;
}

std::string stamp_json(const RunStamp& one) {
  return fmt::format("\n[{},{},{},{},{},{},{}]", json_text(one.target), json_text(one.started), one.seed,
                     one.start, one.results, one.sample, one.is_leftover);
}

RunStamp read_stamp(JsonValue json) {
  return {json[0].text(), json[1].text(), json[2].u64(), json[3].u64(),
          json[4].u64(),  json[5].u64(),  json[6].flag()};
}

std::string gap_json(const Gap& gap) {
  return json_list(std::array{gap.what, gap.why, gap.target, gap.shard, gap.node, gap.kind}, json_text);
}

Gap read_gap(JsonValue json) {
  if (json.size() == 3) return {json[0].text(), json[1].text(), json[2].text()};
  return {json[0].text(), json[1].text(), json[2].text(), json[3].text(), json[4].text(), json[5].text()};
}

std::string measure_json(const Measures::value_type& named) {
  const auto& [key, measure] = named;
  return fmt::format("\n[{},{},{},{},{},{}]", json_text(key.first), json_text(key.second),
                     json_text(measure.jobs), measure.count, measure.mean, measure.squares);
}

// Renumbers the table rows that this file uses, from 0. Otherwise each snapshot would also carry the rows of
// every earlier one.
class Used {
 public:
  std::size_t operator()(std::uint32_t number) {
    const auto [known, is_new] = places_.try_emplace(number, numbers_.size());
    if (is_new) numbers_.push_back(number);
    return known->second;
  }

  [[nodiscard]] const std::vector<std::uint32_t>& numbers() const { return numbers_; }

 private:
  std::unordered_map<std::uint32_t, std::size_t> places_;
  std::vector<std::uint32_t> numbers_;
};

class Writer {
 public:
  explicit Writer(const Names& names) : names_(names), last_coverages_(names.ids().size(), UINT32_MAX) {}

  // All but its closing brace.
  std::string night_json(const Night& night) {
    // In this order, since each uses numbers of the next.
    const std::string targets =
        json_list(night.targets, [&](const auto& named) { return target_json(named.second); });
    const std::string accepted =
        json_list(night.accepted, [&](const Acceptance& one) { return acceptance_json(one); });
    const std::string failures =
        json_list(failures_.numbers(), [&](std::uint32_t n) { return failure_json(n); });
    const std::string reasons =
        json_list(reasons_.numbers(), [&](std::uint32_t n) { return reason_json(names_.reasons()[n]); });
    const std::string coverages = json_list(coverages_.numbers(), [&](std::uint32_t n) {
      return fmt::format("[{},{}]", extent_json(names_.coverages()[n].seen),
                         extent_json(names_.coverages()[n].due));
    });
    return fmt::format(
        "{{\"schema\":{},\n\"ids\":{},\n\"reasons\":{},\n\"failures\":{},\n\"coverages\":{},\n\"targets\":{},"
        "\n"
        "\"missing\":{},\n\"benchmarks\":{},\n\"runs\":{},\n\"nodes\":{},\n\"accepted\":{},\n\"baseline\":{},"
        "\n\"copy\":{}",
        kSnapshotSchema, json_list(names_.ids(), json_text), reasons, failures, coverages, targets,
        json_list(night.gaps, gap_json), json_list(night.measures, measure_json),
        json_list(night.stamps, stamp_json), json_list(night.nodes, json_text), accepted, night.baseline,
        json_text(night.copy.string()));
  }

 private:
  std::string target_json(const Target& target) {
    const std::string cases = stretches_json(target, [&](const Entry& entry) {
      const unsigned flags = (entry.needs_seed ? NeedsSeed : 0) +
                             (entry.blame == Blame::Card ? IsSuspect : 0) +
                             (entry.presence == Presence::Reduced ? IsReduced : 0);
      const bool has_reason = entry.failed() || entry.status == Status::Known;
      return Values{state_of(entry), has_reason ? reasons_(entry.reason) : no_reason_, flags};
    });
    const std::string failures = json_list(target.failures, [&](const FailedCase& one) {
      return fmt::format("{},{}", one.id, failures_(one.failure));
    });
    return fmt::format(
        "\n{{{},\"cases\":{},\"coverage\":{},\"failures\":{},\"shares_cases\":{},\"absent_machines\":{}}}",
        facts_json(target), cases, coverage_json(target), failures, target.shares_cases,
        json_list(target.absent_machines, json_text));
  }

  // Pairs of an id and its coverage, where that is not as in the last target that had the id.
  std::string coverage_json(const Target& target) {
    std::vector<const Entry*> changed;
    for (const Entry& entry : target.entries) {
      if (std::exchange(last_coverages_[entry.id], entry.coverage) != entry.coverage)
        changed.push_back(&entry);
    }
    return json_list(changed, [&](const Entry* entry) {
      return fmt::format("{},{}", entry->id, coverages_(entry->coverage));
    });
  }

  std::string acceptance_json(const Acceptance& one) {
    const std::string cases = json_list(one.cases, [&](const AcceptedCase& lost) {
      return fmt::format("{},{}", lost.id, coverages_(lost.coverage));
    });
    return fmt::format("\n[{},{},{},{},{}]", json_text(one.name), json_text(one.kind), json_text(one.gap),
                       json_text(one.signature), cases);
  }

  std::string failure_json(std::uint32_t number) {
    const Failure& failure = names_.failures()[number];
    return fmt::format("[{},{},{},{}]", json_text(name_of(failure.status)), reasons_(failure.reason),
                       json_text(failure.seed), failure.symptoms ? symptoms_json(*failure.symptoms) : "null");
  }

  const Names& names_;
  Used reasons_;
  Used failures_;
  Used coverages_;
  std::size_t no_reason_ = reasons_(0);
  std::vector<std::uint32_t> last_coverages_;  // by id
};

// The first release wrote only `ids`, `reasons`, `missing`, `benchmarks`, and the targets' facts and `cases`.
class Reader {
 public:
  Reader(JsonValue json, Names& names) : json_(json), names_(names) {
    if (json["schema"].u32() != kSnapshotSchema) throw Error("its schema is not {}", kSnapshotSchema);
  }

  Night head() {
    Night night;
    if (!json_.has("runs")) return night;
    for (const JsonValue stamp : json_["runs"].elements()) night.stamps.push_back(read_stamp(stamp));
    for (const JsonValue node : json_["nodes"].elements()) night.nodes.insert(node.text());
    for (const JsonValue one : json_["accepted"].elements()) night.accepted.push_back(read_acceptance(one));
    night.baseline = json_["baseline"].u64();
    night.copy = json_["copy"].text();
    return night;
  }

  Night night() {
    for (const JsonValue id : json_["ids"].elements()) ids_.push_back(names_.number(id.text()));
    last_coverages_.resize(ids_.size());
    for (const JsonValue reason : json_["reasons"].elements())
      reasons_.push_back(names_.number(read_reason(reason)));
    Night night = head();
    for (const JsonValue target : json_["targets"].elements())
      night.targets[target["name"].text()] = read_target(target);
    for (const JsonValue gap : json_["missing"].elements()) night.gaps.push_back(read_gap(gap));
    for (const JsonValue row : json_["benchmarks"].elements()) {
      night.measures[{row[0].text(), row[1].text()}] = {row[2].text(), "", row[3].number(), row[4].number(),
                                                        row[5].number()};
    }
    return night;
  }

 private:
  static std::size_t below(std::size_t end, JsonValue number) {
    if (number.u32() >= end) throw Error("a number is out of range");
    return number.u32();
  }

  std::uint32_t read_coverage(JsonValue number, std::uint32_t id) {
    const JsonValue json = json_["coverages"][number.u32()];
    return names_.number(Coverage{read_extent(json[0]), read_extent(json[1])}, id);
  }

  std::uint32_t read_failure(JsonValue number) {
    const JsonValue json = json_["failures"][number.u32()];
    Failure failure{status_named(json[0].text()), reasons_[below(reasons_.size(), json[1])], json[2].text()};
    if (!json[3].is_null()) failure.symptoms = read_symptoms(json[3]);
    return names_.number(failure);
  }

  Acceptance read_acceptance(JsonValue json) {
    Acceptance one{json[0].text(), json[1].text(), json[2].text(), json[3].text()};
    for (std::size_t at = 0; at < json[4].size(); at += 2) {
      const std::uint32_t id = names_.number(json_["ids"][json[4][at].u32()].text());
      one.cases.push_back({id, read_coverage(json[4][at + 1], id)});
    }
    return one;
  }

  void read_cases(Target& target, JsonValue cases) {
    std::size_t end = 0;
    for (std::size_t at = 0; at < cases.size(); at += 5) {
      const std::size_t first = below(ids_.size(), cases[at]);
      if (first < end) throw Error("a number is out of range");
      end = first + below(ids_.size() - first + 1, cases[at + 1]);
      const std::size_t state = below(kMissing + 1, cases[at + 2]);
      const unsigned flags = cases[at + 4].u32();
      Entry entry{.reason = reasons_[below(reasons_.size(), cases[at + 3])],
                  .presence = (flags & IsReduced) != 0 ? Presence::Reduced : Presence::Reported,
                  .blame = (flags & IsSuspect) != 0 ? Blame::Card : Blame::Unknown,
                  .needs_seed = (flags & NeedsSeed) != 0};
      if (state == kMissing) entry.presence = Presence::Absent;
      if (state != kMissing) entry.status = static_cast<Status>(state);
      for (std::size_t id = first; id < end; ++id) {
        entry.id = ids_[id];
        entry.coverage = last_coverages_[id];
        target.entries.push_back(entry);
      }
    }
    if (!std::ranges::is_sorted(target.entries, {}, &Entry::id))
      std::ranges::sort(target.entries, {}, &Entry::id);
    target.entries.shrink_to_fit();
  }

  // As far as the statuses tell.
  void infer_results(Target& target) {
    const std::vector<std::string> shards = split(target.setting(kShard), ',');
    target.shares_cases = !shards[0].empty() && !shards[0].ends_with(fmt::format("/{}", shards.size()));
    for (Entry& entry : target.entries) {
      entry.coverage = names_.number(coverage_of(entry.status), entry.id);
      if (entry.failed())
        target.failures.push_back(
            {entry.id, names_.number(Failure{entry.status, entry.reason, target.setting(kSeed)})});
    }
  }

  Target read_target(JsonValue json) {
    Target target{.facts = {.gpu = json["gpu"].flag()}};
    for (const auto& [key, field] : kFacts) target.facts.*field = json[key].text();
    for (const JsonValue pair : json["settings"].elements()) target.settings[pair[0].text()] = pair[1].text();
    if (!json.has("coverage")) {
      read_cases(target, json["cases"]);
      infer_results(target);
      return target;
    }
    const JsonValue coverage = json["coverage"];
    for (std::size_t at = 0; at < coverage.size(); at += 2) {
      const std::size_t id = below(ids_.size(), coverage[at]);
      last_coverages_[id] = read_coverage(coverage[at + 1], ids_[id]);
    }
    read_cases(target, json["cases"]);
    const JsonValue failures = json["failures"];
    for (std::size_t at = 0; at < failures.size(); at += 2)
      target.failures.push_back({ids_[below(ids_.size(), failures[at])], read_failure(failures[at + 1])});
    std::ranges::sort(target.failures, {}, &FailedCase::id);
    target.shares_cases = json["shares_cases"].flag();
    for (const JsonValue machine : json["absent_machines"].elements())
      target.absent_machines.insert(machine.text());
    return target;
  }

  JsonValue json_;
  Names& names_;
  // By the file's own numbers.
  std::vector<std::uint32_t> ids_;
  std::vector<std::uint32_t> reasons_;
  std::vector<std::uint32_t> last_coverages_;
};

template <class Read>
auto read_from(const fs::path& file, Read read) {
  try {
    return read(JsonFile(file).root());
  } catch (const Error& error) {
    throw Error("{} is damaged: {}", file.string(), error.what());
  }
}

}  // namespace

std::string facts_json(const Target& target) {
  std::string text;
  for (const auto& [key, field] : kFacts)
    text += fmt::format(R"("{}":{},)", key, json_text(target.facts.*field));
  return text +
         fmt::format(R"("gpu":{},"settings":{})", target.facts.gpu,
                     json_list(target.settings, [](const auto& setting) {
                       return fmt::format("[{},{}]", json_text(setting.first), json_text(setting.second));
                     }));
}

std::string stretches_json(const Target& target, const std::function<Values(const Entry&)>& values) {
  const std::vector<Entry>& entries = target.entries;
  std::string text = "[";
  for (std::size_t first = 0, end = 0; first < entries.size(); first = end) {
    const Values these = values(entries[first]);
    for (++end;
         end < entries.size() && entries[end].id == entries[end - 1].id + 1 && values(entries[end]) == these;)
      ++end;
    text += fmt::format("{}{},{},{},{},{}", first == 0 ? "" : ",", entries[first].id, end - first, these[0],
                        these[1], these[2]);
  }
  return text + ']';
}

std::string snapshot_of(const Night& night, const Names& names, const Night* earlier) {
  std::string text = Writer(names).night_json(night);
  if (earlier != nullptr) text += ",\n\"earlier\":" + Writer(names).night_json(*earlier) + '}';
  return text + "}\n";
}

Night read_snapshot(const fs::path& file, Names& names) {
  return read_from(file, [&](JsonValue json) { return Reader(json, names).night(); });
}

Night read_snapshot_head(const fs::path& file, Names& names) {
  return read_from(file, [&](JsonValue json) { return Reader(json, names).head(); });
}

std::optional<Night> read_earlier_night(const fs::path& file, Names& names) {
  return read_from(file, [&](JsonValue json) {
    return json.has("earlier") ? std::optional(Reader(json["earlier"], names).night()) : std::nullopt;
  });
}

}  // namespace lockstep::merge
