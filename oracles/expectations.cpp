#include "oracles/expectations.hpp"

#include "oracles/judge.hpp"
#include "oracles/toml_file.hpp"

namespace lockstep {
namespace {

KnownFailure read_entry(const TomlFile& file, const toml::table& table) {
  file.allow_keys(table, {"reason", "cases", "backends", "versions", "archs", "math", "classes", "mismatched",
                          "at_most"});
  const auto list = [&](std::string_view key, bool required = false) {
    std::vector<std::string> words;
    if (!required && !table.contains(key)) return words;
    const toml::array& array = file.array(file.required(table, key), key);
    if (array.empty()) throw file.error(array, fmt::format("{} must not be empty", key));
    for (const toml::node& word : array) words.push_back(file.string(word, key));
    return words;
  };
  KnownFailure known{file.required_text(table, "reason"),
                     list("cases", true),
                     list("backends"),
                     list("versions"),
                     list("archs"),
                     list("math"),
                     list("classes", true)};
  for (const toml::node& name : *table.get("classes")->as_array())
    static_cast<void>(file.choice(name, "class", class_names()));
  if (const toml::node* math = table.get("math")) {
    for (const toml::node& name : *math->as_array())
      static_cast<void>(file.choice(name, "math option", {"default", "ftz", "fast_math"}));
  }
  for (const auto& [key, into] : {std::pair{"mismatched", &known.mismatched}, {"at_most", &known.at_most}}) {
    if (!table.contains(key)) continue;
    for (const auto& [variant, count] : file.table(*table.get(key), key))
      into->emplace(variant.str(), file.natural(count, "a count of mismatches"));
  }
  if (known.mismatched.empty() && known.at_most.empty())
    throw file.error(table, "an entry needs its counts: mismatched or at_most");
  return known;
}

}  // namespace

std::vector<KnownFailure> parse_expectations(std::string_view text, const std::string& file) {
  const TomlFile source(text, file);
  source.require_schema(1);
  source.allow_keys(source.root(), {"schema", "known"});
  std::vector<KnownFailure> entries;
  if (const toml::node* known = source.root().get("known")) {
    if (!known->is_array()) throw source.error(*known, "each entry must start with [[known]]");
    for (const toml::node& entry : *known->as_array())
      entries.push_back(read_entry(source, source.table(entry, "an entry")));
  }
  return entries;
}

}  // namespace lockstep
