#include "reports/merge/snapshot.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "reports/merge/escape.hpp"
#include "reports/merge/rapid.hpp"

namespace lockstep::merge {
namespace {

constexpr int kSnapshotSchema = 1;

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

Reason read_reason(const rapidjson::Value& json) {
  Reason reason{.text = text_of(json["text"]), .is_vague = json["vague"].GetBool()};
  for (const rapidjson::Value& cause : json["causes"].GetArray())
    reason.causes.push_back(
        {text_of(cause[0]), text_of(cause[1]), text_of(cause[2]), "", cause[3].GetBool()});
  return reason;
}

// The third value of a stretch.
enum Flag : std::uint8_t { NeedsSeed = 1, IsSuspect = 2, IsReduced = 4 };

std::string extent_json(const Extent& extent) {
  return fmt::format("[{},{},{},{}]", extent.values, extent.machines, static_cast<int>(extent.depth),
                     extent.is_whole);
}

Extent read_extent(const rapidjson::Value& json) {
  if (json[2].GetUint() > static_cast<unsigned>(Depth::Judged)) throw Error("a number is out of range");
  return {json[0].GetUint64(), json[1].GetUint(), static_cast<Depth>(json[2].GetUint()), json[3].GetBool()};
}

std::string symptoms_json(const Failure::Symptoms& one) {
  const std::string errors = json_list(one.errors, [](const Trouble& error) {
    return fmt::format("[{},{},{}]", json_text(error.name), error.count, error.on_fixed_inputs);
  });
  return fmt::format("[{},{},{},{},{},{}]", one.seeded, one.strayed, one.mismatched, one.on_fixed_inputs,
                     errors, json_text(one.wrong));
}

Failure::Symptoms read_symptoms(const rapidjson::Value& json) {
  Failure::Symptoms one{json[0].GetBool(), json[1].GetBool(), json[2].GetUint64(), json[3].GetUint64()};
  for (const rapidjson::Value& error : json[4].GetArray())
    one.errors.push_back({text_of(error[0]), error[1].GetUint64(), error[2].GetUint64()});
  one.wrong = text_of(json[5]);
  return one;
}

std::string stamp_json(const RunStamp& one) {
  return fmt::format("\n[{},{},{},{},{},{},{}]", json_text(one.target), json_text(one.started), one.seed,
                     one.start, one.results, one.sample, one.is_leftover);
}

RunStamp read_stamp(const rapidjson::Value& json) {
  return {text_of(json[0]),    text_of(json[1]),    json[2].GetUint64(), json[3].GetUint64(),
          json[4].GetUint64(), json[5].GetUint64(), json[6].GetBool()};
}

std::string gap_json(const Gap& gap) {
  return json_list(std::array{gap.what, gap.why, gap.target, gap.shard, gap.node, gap.kind}, json_text);
}

Gap read_gap(const rapidjson::Value& json) {
  if (json.Size() == 3) return {text_of(json[0]), text_of(json[1]), text_of(json[2])};
  return {text_of(json[0]), text_of(json[1]), text_of(json[2]),
          text_of(json[3]), text_of(json[4]), text_of(json[5])};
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
  Reader(const rapidjson::Value& json, Names& names) : json_(json), names_(names) {
    if (json["schema"].GetInt() != kSnapshotSchema) throw Error("its schema is not {}", kSnapshotSchema);
  }

  Night head() {
    Night night;
    if (!json_.HasMember("runs")) return night;
    for (const rapidjson::Value& stamp : json_["runs"].GetArray()) night.stamps.push_back(read_stamp(stamp));
    for (const rapidjson::Value& node : json_["nodes"].GetArray()) night.nodes.insert(text_of(node));
    for (const rapidjson::Value& one : json_["accepted"].GetArray())
      night.accepted.push_back(read_acceptance(one));
    night.baseline = json_["baseline"].GetUint64();
    night.copy = text_of(json_["copy"]);
    return night;
  }

  Night night() {
    for (const rapidjson::Value& id : json_["ids"].GetArray()) ids_.push_back(names_.number(text_of(id)));
    last_coverages_.resize(ids_.size());
    for (const rapidjson::Value& reason : json_["reasons"].GetArray())
      reasons_.push_back(names_.number(read_reason(reason)));
    Night night = head();
    for (const rapidjson::Value& target : json_["targets"].GetArray())
      night.targets[text_of(target["name"])] = read_target(target);
    for (const rapidjson::Value& gap : json_["missing"].GetArray()) night.gaps.push_back(read_gap(gap));
    for (const rapidjson::Value& row : json_["benchmarks"].GetArray()) {
      night.measures[{text_of(row[0]), text_of(row[1])}] = {text_of(row[2]), "", row[3].GetDouble(),
                                                            row[4].GetDouble(), row[5].GetDouble()};
    }
    return night;
  }

 private:
  static std::size_t below(std::size_t end, const rapidjson::Value& number) {
    if (number.GetUint() >= end) throw Error("a number is out of range");
    return number.GetUint();
  }

  std::uint32_t read_coverage(const rapidjson::Value& number, std::uint32_t id) {
    const rapidjson::Value& json = json_["coverages"][number.GetUint()];
    return names_.number(Coverage{read_extent(json[0]), read_extent(json[1])}, id);
  }

  std::uint32_t read_failure(const rapidjson::Value& number) {
    const rapidjson::Value& json = json_["failures"][number.GetUint()];
    Failure failure{status_named(text_of(json[0])), reasons_[below(reasons_.size(), json[1])],
                    text_of(json[2])};
    if (!json[3].IsNull()) failure.symptoms = read_symptoms(json[3]);
    return names_.number(failure);
  }

  Acceptance read_acceptance(const rapidjson::Value& json) {
    Acceptance one{text_of(json[0]), text_of(json[1]), text_of(json[2]), text_of(json[3])};
    for (rapidjson::SizeType at = 0; at < json[4].Size(); at += 2) {
      const std::uint32_t id = names_.number(text_of(json_["ids"][json[4][at].GetUint()]));
      one.cases.push_back({id, read_coverage(json[4][at + 1], id)});
    }
    return one;
  }

  void read_cases(Target& target, const rapidjson::Value& cases) {
    std::size_t end = 0;
    for (rapidjson::SizeType at = 0; at < cases.Size(); at += 5) {
      const std::size_t first = below(ids_.size(), cases[at]);
      if (first < end) throw Error("a number is out of range");
      end = first + below(ids_.size() - first + 1, cases[at + 1]);
      const std::size_t state = below(kMissing + 1, cases[at + 2]);
      const unsigned flags = cases[at + 4].GetUint();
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

  Target read_target(const rapidjson::Value& json) {
    Target target{.facts = {.gpu = json["gpu"].GetBool()}};
    for (const auto& [key, field] : kFacts) target.facts.*field = text_of(json[key]);
    for (const rapidjson::Value& pair : json["settings"].GetArray())
      target.settings[text_of(pair[0])] = text_of(pair[1]);
    if (!json.HasMember("coverage")) {
      read_cases(target, json["cases"]);
      infer_results(target);
      return target;
    }
    const rapidjson::Value& coverage = json["coverage"];
    for (rapidjson::SizeType at = 0; at < coverage.Size(); at += 2) {
      const std::size_t id = below(ids_.size(), coverage[at]);
      last_coverages_[id] = read_coverage(coverage[at + 1], ids_[id]);
    }
    read_cases(target, json["cases"]);
    const rapidjson::Value& failures = json["failures"];
    for (rapidjson::SizeType at = 0; at < failures.Size(); at += 2)
      target.failures.push_back({ids_[below(ids_.size(), failures[at])], read_failure(failures[at + 1])});
    std::ranges::sort(target.failures, {}, &FailedCase::id);
    target.shares_cases = json["shares_cases"].GetBool();
    for (const rapidjson::Value& machine : json["absent_machines"].GetArray())
      target.absent_machines.insert(text_of(machine));
    return target;
  }

  const rapidjson::Value& json_;
  Names& names_;
  // By the file's own numbers.
  std::vector<std::uint32_t> ids_;
  std::vector<std::uint32_t> reasons_;
  std::vector<std::uint32_t> last_coverages_;
};

template <class Read>
auto read_from(const fs::path& file, Read read) {
  try {
    return read(read_document(file));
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
  return read_from(file, [&](const rapidjson::Value& json) { return Reader(json, names).night(); });
}

Night read_snapshot_head(const fs::path& file, Names& names) {
  return read_from(file, [&](const rapidjson::Value& json) { return Reader(json, names).head(); });
}

std::optional<Night> read_earlier_night(const fs::path& file, Names& names) {
  return read_from(file, [&](const rapidjson::Value& json) {
    return json.HasMember("earlier") ? std::optional(Reader(json["earlier"], names).night()) : std::nullopt;
  });
}

}  // namespace lockstep::merge
