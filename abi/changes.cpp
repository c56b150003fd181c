#include <algorithm>

#include <fmt/core.h>

#include "abi/audit.hpp"
#include "abi/compare.hpp"
#include "abi/expression.hpp"
#include "abi/names.hpp"
#include "base/text.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep::abi {
namespace {

using Weight = Remark::Weight;

// The API whose header has that place.
std::string api_at(const std::string& place) {
  if (place.starts_with("nvrtc")) return "nvrtc";
  return any_glob_matches({"cuda.h:*", "cudaTypedefs.h:*", "cudaGL*", "cudaProfiler*"}, place) ? "driver"
                                                                                               : "runtime";
}

std::set<std::string> files_of(const Headers& headers) {
  std::set<std::string> files;
  const auto add = [&](const auto& things) {
    for (const auto& [name, thing] : things) files.insert(thing.place.substr(0, thing.place.find(':')));
  };
  add(headers.symbols);
  add(headers.types);
  add(headers.constants);
  return files;
}

class Differ {
 public:
  Differ(const Headers& older, const Headers& newer, const Target& target, Findings& into)
      : older_(older), newer_(newer), target_(target), into_(into) {
    std::ranges::set_symmetric_difference(files_of(older), files_of(newer),
                                          std::inserter(lone_files_, lone_files_.end()));
  }

  void run() {
    for (const std::string& file : lone_files_)
      into_.add({Weight::Unchecked, "unchecked", file, "only one toolkit has this header"}, target_.name);
    both("symbols", older_.symbols, newer_.symbols, [&](const Function& was, const Function& now) {
      // The function for the per-thread stream changes with its twin.
      if (on_legacy_stream(now.symbol) == now.symbol)
        take(compare(was.signature, now.signature), now.name, now.place);
    });
    for (const auto& [symbol, function] : older_.symbols) {
      if (symbol == stem_of(symbol)) meaning(symbol);
    }
    entry_points();
    both("types", older_.types, newer_.types, [&](const NamedType& was, const NamedType& now) {
      if (was.type.record && now.type.record) {
        pairs_.add({{was.type.record.get(), now.type.record.get()}}, now.name);
      } else {
        take(compare(was.type, now.type), now.name, now.place);
      }
    });
    while (const std::optional<Pairing> pair = pairs_.next()) structs(*pair);
    both("constants", older_.constants, newer_.constants, [&](const Constant& was, const Constant& now) {
      if (!is_same_value(*was.value, *now.value))
        say("value", now.name, fmt::format("value: {}, now {}", *was.value, *now.value), now.place);
    });
  }

 private:
  void say(const std::string& kind, const std::string& subject, const std::string& text,
           const std::string& place) {
    into_.add({Weight::Change, kind, subject, text, "", place}, target_.name);
  }

  template <class Map, class Compare>
  void both(const std::string& sort, const Map& older, const Map& newer, const Compare& compare_them) {
    const auto only = [&](const std::string& kind, const auto& thing) {
      if (!lone_files_.contains(thing.place.substr(0, thing.place.find(':'))))
        say(kind, thing.name, fmt::format("{} {} {}", kind, api_at(thing.place), sort), thing.place);
    };
    for (const auto& [name, was] : older) {
      if (const auto* now = find_in(newer, name)) {
        compare_them(was, *now);
      } else {
        only("removed", was);
      }
    }
    for (const auto& [name, now] : newer) {
      if (!older.contains(name)) only("added", now);
    }
  }

  void take(const Comparison& comparison, const std::string& subject, const std::string& place) {
    for (const Difference& one : comparison.differences) {
      if (one.kind != "field")
        say(one.kind, subject, fmt::format("{}: {}, now {}", one.what, one.ours, one.theirs), place);
    }
  }

  void meaning(const std::string& stem) {
    const Function* was = find_in(older_.symbols, older_.meaning_of(stem));
    const Function* now = find_in(newer_.symbols, newer_.meaning_of(stem));
    if (was == nullptr || now == nullptr || was->symbol == now->symbol) return;
    say("symbol", stem, fmt::format("the name meant {}, and now means {}", was->symbol, now->symbol),
        now->place);
    take(compare(was->signature, now->signature), stem, now->place);
  }

  void entry_points() {
    for (const auto& [stem, versions] : newer_.entry_points) {
      const auto* before = find_in(older_.entry_points, stem);
      const auto& [version, now] = *versions.rbegin();
      if (before == nullptr || before->rbegin()->first >= version) continue;
      say("symbol", stem, fmt::format("cuGetProcAddress gives another function from version {}", version),
          now.place);
      take(compare(before->rbegin()->second.signature, now.signature), stem, now.place);
    }
  }

  void structs(const Pairing& pair) {
    const auto list = [&](std::string_view verb, const Record& one, const Record& other) {
      std::vector<std::string> names;
      for (const Field& field : one.fields) {
        if (!is_filler(field) && std::ranges::count(other.fields, field.name, &Field::name) == 0)
          names.push_back(field.name);
      }
      if (!names.empty())
        say("field", pair.path, fmt::format("{} {}", verb, join(names, ", ")), pair.theirs->place);
    };
    list("lost", *pair.ours, *pair.theirs);
    list("gained", *pair.theirs, *pair.ours);
    Comparison comparison = compare(*pair.ours, *pair.theirs);
    if (pair.ours->align > pair.theirs->align) {
      comparison.differences.push_back(
          {"alignment", "alignment", std::to_string(pair.ours->align), std::to_string(pair.theirs->align)});
    }
    take(comparison, pair.path, pair.theirs->place);
    pairs_.add(comparison.pairs, pair.path);
  }

  const Headers& older_;
  const Headers& newer_;
  const Target& target_;
  Findings& into_;
  std::set<std::string> lone_files_;
  Pairs pairs_;
};

}  // namespace

void find_changes(const Headers& older, const Headers& newer, const Target& target, Findings& into) {
  Differ(older, newer, target, into).run();
}

}  // namespace lockstep::abi
