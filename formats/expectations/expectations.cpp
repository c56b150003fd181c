#include "formats/expectations/expectations.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/cases/case_table.hpp"
#include "formats/cases/case_text.hpp"
#include "formats/expectations/fingerprint.hpp"
#include "formats/expectations/region_table.hpp"
#include "formats/toml/scope_table.hpp"
#include "formats/toml/toml_text.hpp"
#include "oracles/causes/catalogue.hpp"

namespace lockstep {
namespace {

using Counts = std::map<std::string, std::uint64_t>;

constexpr std::size_t kLineWidth = 120;

// Room for several regions of every operation at every type.
constexpr std::size_t kMostKeys = 100000;

constexpr auto kScopeKeys =
    std::to_array<std::pair<std::string_view, Globs Scope::*>>({{"backends", &Scope::backends},
                                                                {"versions", &Scope::versions},
                                                                {"devices", &Scope::devices},
                                                                {"archs", &Scope::archs},
                                                                {"math", &Scope::math},
                                                                {"bindings", &Scope::bindings}});

// Also refuses all keys but a scope's and `keys`.
Scope read_scope(const TomlFile& file, const toml::table& table, std::vector<std::string> keys) {
  for (const auto& [key, member] : kScopeKeys) keys.emplace_back(key);
  file.allow_keys(table, keys);
  Scope scope;
  for (const auto& [key, member] : kScopeKeys) scope.*member = read_globs(file, table, key);
  scope.versions = read_versions(file, table);
  if (const toml::node* math = table.get("math")) {
    for (const toml::node& name : *math->as_array())
      static_cast<void>(file.choice(name, "math option", {"default", "ftz", "fast_math"}));
  }
  return scope;
}

Counts read_counts(const TomlFile& file, const toml::table& entry, std::string_view key, const Globs& cases) {
  Counts counts;
  if (!entry.contains(key)) return counts;
  for (const auto& [name, node] : file.table(*entry.get(key), key)) {
    if (!node.is_table()) {
      counts.emplace(name.str(), file.natural(node, "a count of mismatches"));
      continue;
    }
    for (const auto& [variant, count] : *node.as_table()) {
      const std::string id = fmt::format("{}/{}", name.str(), variant.str());
      if (!any_glob_matches(cases, id))
        throw file.error(count, fmt::format("{} is not among this entry's cases", id));
      counts.emplace(id, file.natural(count, "a count of mismatches"));
    }
  }
  return counts;
}

std::vector<std::string> words_of(const std::string& line) {
  std::vector<std::string> words = split(line, ' ');
  std::erase(words, "");
  return words;
}

bool is_pin(const std::string& inputs, const std::string& fingerprint) {
  const std::vector<std::string> halves = split(fingerprint, ':');
  return (inputs == kFixedInputs || inputs == kSurveyInputs ||
          (inputs.starts_with("seed") && is_made_of(inputs.substr(4), kDigits))) &&
         (fingerprint == Fingerprint::kNothingWrong ||
          (halves.size() == 2 && is_made_of(halves[0], kDigits) &&
           (halves[1] == Fingerprint::kVaries || is_made_of(halves[1], kHexDigits))));
}

bool has_a_pin(const KnownFailure& entry, const std::string& id, bool (*is_wanted)(const std::string&)) {
  const auto found = entry.pins.find(id);
  return found != entry.pins.end() && std::ranges::any_of(found->second, [&](const auto& of_inputs) {
           return std::ranges::any_of(of_inputs.second, is_wanted);
         });
}

// Each is a line such as "float/neg/f32/edges fixed=1:9f3a61c2d04b". A table would need a key for each, and
// the parser is slow with many.
void read_pins(const TomlFile& file, const toml::node& list, KnownFailure& known) {
  for (const toml::node& line : file.array(list, "pins")) {
    const std::vector<std::string> words = words_of(file.string(line, "a pin"));
    if (words.size() < 2) throw file.error(line, "a pin needs a case's id and a fingerprint");
    if (words[0] == kWitness ? !known.witness : !any_glob_matches(known.cases, words[0]))
      throw file.error(line, fmt::format("{} is not among this entry's cases", words[0]));
    for (const std::string& word : std::span(words).subspan(1)) {
      const std::vector<std::string> sides = split(word, '=');
      if (sides.size() != 2 || !is_pin(sides[0], sides[1]))
        throw file.error(line, fmt::format("'{}' is no pin such as fixed=17:9f3a61c2d04b", word));
      known.pins[words[0]][sides[0]].insert(sides[1]);
    }
  }
}

CaseFile read_witness(const TomlFile& file, const toml::node& witness) {
  file.allow_keys(file.table(witness, "witness"), trial_keys());
  CaseFile read = read_case(file, *witness.as_table());
  if (read.is_huge())
    throw file.error(witness, fmt::format("a witness has at most {} elements", kMostHeldElements));
  if (case_text(read.trial).empty()) throw file.error(witness, "a witness has at most 16 values an input");
  return read;
}

std::string read_model(const TomlFile& file, const toml::node& name) {
  std::vector<std::string> ids;
  for (const FaultModel& model : fault_models()) ids.emplace_back(model.id);
  return ids[file.choice(name, "model", ids)];
}

KnownFailure read_entry(const TomlFile& file, const toml::table& table) {
  // Files of the first release may have `trees`, which excuses nothing.
  const Scope scope = read_scope(file, table,
                                 {"reason", "note", "cases", "trees", "classes", "errors", "witness", "model",
                                  "regions", "pins", "mismatched", "at_most"});
  // With no case of its own to count in, only a witness can say whether it still holds.
  if (!table.contains("witness")) static_cast<void>(file.required(table, "cases"));
  KnownFailure known{.reason = file.required_text(table, "reason"),
                     .note = file.optional_text(table, "note"),
                     .cases = read_globs(file, table, "cases"),
                     .scope = scope,
                     .errors = read_globs(file, table, "errors")};
  if (!read_globs(file, table, "classes").empty()) {
    for (const toml::node& name : *table.get("classes")->as_array())
      known.classes.set(file.choice(name, "class", class_names()));
  }
  if (const toml::node* witness = table.get("witness")) known.witness = read_witness(file, *witness);
  if (const toml::node* model = table.get("model")) known.model = read_model(file, *model);
  if (const toml::node* regions = table.get("regions")) {
    for (const toml::node& region : file.array(*regions, "regions"))
      known.regions.push_back(read_region(file, file.table(region, "a region")));
  }
  if (const toml::node* pins = table.get("pins")) read_pins(file, *pins, known);
  if (known.pins_too_little() && known.classes.none() && known.errors.empty())
    throw file.error(table, "an entry needs a model, regions, pins or errors; `lockstep expect` writes them");
  known.mismatched = read_counts(file, table, "mismatched", known.cases);
  known.at_most = read_counts(file, table, "at_most", known.cases);
  return known;
}

Gaps read_gaps(const TomlFile& file, const toml::table& table) {
  const Scope scope = read_scope(file, table, {"cases", "among", "tier", "catalogue", "partly"});
  Gaps gaps{read_globs(file, table, "cases"), read_globs(file, table, "among"),
            table.contains("tier") && file.choice(*table.get("tier"), "tier", {"quick", "nightly"}) == 1,
            scope};
  if (const toml::node* edition = table.get("catalogue")) gaps.edition = file.natural(*edition, "catalogue");
  for (const std::string& line : read_globs(file, table, "partly")) {
    const std::vector<std::string> words = words_of(line);
    if (words.size() != 2 || !is_made_of(words[1], kDigits) || words[1].size() > 9)
      throw file.error(*table.get("partly"), fmt::format("'{}' is not a case's id and a count", line));
    gaps.partly[words[0]] = std::stoul(words[1]);
  }
  return gaps;
}

std::string quoted(const std::string& text) { return toml_string(printable(text)); }

std::string list_line(std::string_view key, const Globs& words) {
  if (words.empty()) return "";
  std::vector<std::string> lines{fmt::format("{} = [", key)};
  for (const std::string& word : words) {
    const std::string item = quoted(word) + (&word == &words.back() ? "]" : ",");
    if (&word != &words.front() && lines.back().size() + item.size() >= kLineWidth) lines.emplace_back(" ");
    lines.back() += (&word == &words.front() ? "" : " ") + item;
  }
  return join(lines, "\n") + '\n';
}

std::string scope_lines(const Scope& scope) {
  std::string text;
  for (const auto& [key, member] : kScopeKeys) text += list_line(key, scope.*member);
  return text;
}

std::string count_lines(std::string_view key, const Counts& counts) {
  if (counts.empty()) return "";
  std::string text = fmt::format("[known.{}]\n", key);
  std::map<std::string, std::vector<std::string>> subjects;
  for (const auto& [id, count] : counts) {
    const std::size_t slash = id.rfind('/');
    const std::string variant = id.substr(slash + 1);
    const std::string pair =
        fmt::format("{} = {}", variant == plain_name(variant) ? variant : quoted(variant), count);
    if (slash == std::string::npos) {
      text += pair + '\n';
    } else {
      subjects[id.substr(0, slash)].push_back(pair);
    }
  }
  for (const auto& [subject, pairs] : subjects)
    text += fmt::format("{} = {{ {} }}\n", quoted(subject), join(pairs, ", "));
  return text;
}

// With a line for each item.
std::string tall_list(std::string_view key, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format("{} = [\n  {},\n]\n", key, join(items, ",\n  "));
}

std::string pin_lines(const KnownFailure& known) {
  std::vector<std::string> lines;
  for (const auto& [id, pins] : known.pins) {
    std::string line = id;
    for (const auto& [inputs, fingerprints] : pins) {
      for (const std::string& fingerprint : fingerprints) line += fmt::format(" {}={}", inputs, fingerprint);
    }
    lines.push_back(toml_string(line));
  }
  return tall_list("pins", lines);
}

std::string entry_text(const KnownFailure& known) {
  Globs classes;
  for (std::size_t kind = 0; kind < kClasses; ++kind) {
    if (known.classes[kind]) classes.push_back(class_names()[kind]);
  }
  std::vector<std::string> regions;
  for (const Region& region : known.regions) regions.push_back(to_text(region));
  std::string text = fmt::format("[[known]]\nreason = {}\n", quoted(known.reason));
  if (!known.note.empty()) text += fmt::format("note = {}\n", quoted(known.note));
  if (const std::optional<CaseFile>& witness = known.witness)
    text += fmt::format("witness = {}\n", case_text(witness->trial));
  text += list_line("cases", known.cases) + scope_lines(known.scope) + list_line("classes", classes) +
          list_line("errors", known.errors);
  if (!known.model.empty()) text += fmt::format("model = {}\n", quoted(known.model));
  return with_comments(text + tall_list("regions", regions) + pin_lines(known) +
                           count_lines("mismatched", known.mismatched) +
                           count_lines("at_most", known.at_most),
                       known.comments);
}

std::string gaps_text(const Gaps& gaps) {
  std::string text = fmt::format("[unsupported]\ntier = \"{}\"\n", gaps.nightly ? "nightly" : "quick");
  if (gaps.edition != 0) text += fmt::format("catalogue = {}\n", gaps.edition);
  Globs partly;
  for (const auto& [id, count] : gaps.partly) partly.push_back(fmt::format("{} {}", id, count));
  return with_comments(text + scope_lines(gaps.scope) + list_line("among", gaps.among) +
                           list_line("cases", gaps.cases) + list_line("partly", partly),
                       gaps.comments);
}

}  // namespace

std::optional<std::uint64_t> count_for(const Counts& counts, const std::string& id) {
  for (const std::string& key : {id, id.substr(id.rfind('/') + 1)}) {
    if (const auto found = counts.find(key); found != counts.end()) return found->second;
  }
  return std::nullopt;
}

bool KnownFailure::is_erratic() const {
  return std::ranges::any_of(pins, [&](const auto& of_case) { return varies_in(of_case.first); });
}

bool KnownFailure::varies_in(const std::string& id) const { return has_a_pin(*this, id, varies); }

bool KnownFailure::has_a_digest_for(const std::string& id) const {
  return has_a_pin(*this, id, [](const std::string& pin) { return count_in(pin) != 0 && !varies(pin); });
}

std::vector<std::uint64_t> KnownFailure::seeds_pinned_for(const std::string& id) const {
  std::vector<std::uint64_t> seeds;
  if (!pins.contains(id)) return seeds;
  for (const auto& [inputs, fingerprints] : pins.at(id)) {
    if (inputs.starts_with("seed")) seeds.push_back(std::strtoull(inputs.substr(4).c_str(), nullptr, 10));
  }
  return seeds;
}

std::uint64_t largest_count_in(const std::set<std::string>& pins) {
  std::uint64_t most = 0;
  for (const std::string& pin : pins) most = std::max(most, count_in(pin));
  return most;
}

std::set<std::string> KnownFailure::pins_for(const std::string& id, const std::string& inputs) const {
  const auto of_case = pins.find(id);
  return of_case != pins.end() && of_case->second.contains(inputs) ? of_case->second.at(inputs)
                                                                   : std::set<std::string>();
}

Expectations parse_expectations(std::string_view text, const std::string& file) {
  const TomlFile source(text, file, {}, {}, {kLargestExpectations, kMostKeys});
  const toml::table& root = source.root();
  source.require_schema(1);
  Expectations expectations{read_scope(source, root, {"schema", "recorded_on", "known", "unsupported"}),
                            read_globs(source, root, "recorded_on")};
  if (const toml::node* known = root.get("known")) {
    if (!known->is_array()) throw source.error(*known, "each entry must start with [[known]]");
    for (const toml::node& entry : *known->as_array())
      expectations.known.push_back(read_entry(source, source.table(entry, "an entry")));
  }
  CommentedFile comments = comments_in(text);
  expectations.comments = std::move(comments.head);
  expectations.last_comments = std::move(comments.end);
  for (std::size_t n = 0; n < std::min(comments.entries.size(), expectations.known.size()); ++n)
    expectations.known[n].comments = std::move(comments.entries[n]);
  if (const toml::node* gaps = root.get("unsupported")) {
    expectations.unsupported = read_gaps(source, source.table(*gaps, "unsupported"));
    expectations.unsupported->comments = std::move(comments.unsupported);
  }
  return expectations;
}

std::string to_toml(const Expectations& expectations) {
  std::string text = with_comments(
      "schema = 1\n" + scope_lines(expectations.scope) + list_line("recorded_on", expectations.recorded_on),
      expectations.comments);
  for (const KnownFailure& known : expectations.known) text += '\n' + entry_text(known);
  if (expectations.unsupported) text += '\n' + gaps_text(*expectations.unsupported);
  if (!expectations.last_comments.empty()) text += '\n';
  for (const Comment& comment : expectations.last_comments) text += comment.text + '\n';
  return text;
}

}  // namespace lockstep
