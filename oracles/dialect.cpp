#include "oracles/dialect.hpp"

#include <algorithm>

#include "oracles/toml_file.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kSchema = 1;

// The positions in `names` of a list's members. An empty list could mean all or none, so it is refused.
std::vector<std::size_t> choices(const TomlFile& file, const toml::table& rule, std::string_view key,
                                 std::string_view kind, const std::vector<std::string>& names) {
  const toml::array& list = file.array(file.required(rule, key), key);
  if (list.empty()) throw file.error(list, fmt::format("{} must name at least one {}", key, kind));
  std::vector<std::size_t> chosen;
  for (const toml::node& member : list) chosen.push_back(file.choice(member, kind, names));
  return chosen;
}

DialectRule read_rule(const TomlFile& file, const toml::table& table) {
  file.allow_keys(table, {"when", "types", "operations", "result", "source", "url", "note"});
  DialectRule rule;
  const std::vector<std::string> conditions(condition::kNames.begin(), condition::kNames.end());
  for (const std::size_t bit : choices(file, table, "when", "condition", conditions)) {
    rule.conditions |= static_cast<Conditions>(1U << bit);
  }
  if (table.contains("types")) {
    for (const std::size_t type : choices(file, table, "types", "type", type_names())) {
      rule.types.push_back(static_cast<Type>(type));
    }
  }
  if (table.contains("operations")) {
    std::vector<std::string> names;
    for (const Operation& operation : operations()) names.emplace_back(operation.name);
    for (const std::size_t operation : choices(file, table, "operations", "operation", names)) {
      rule.operations.push_back(names[operation]);
    }
  }
  rule.source = file.required_text(table, "source");

  // These are checked, but tell the judge nothing.
  static_cast<void>(file.choice(file.required(table, "result"), "result", {"undefined"}));
  for (const char* key : {"url", "note"}) static_cast<void>(file.optional_text(table, key));
  return rule;
}

bool covers(const auto& list, const auto& member) {
  return list.empty() || std::ranges::find(list, member) != list.end();
}

}  // namespace

Conditions Dialect::undefined(const Operation& operation, Type type) const {
  Conditions open = 0;
  for (const DialectRule& rule : rules) {
    if (covers(rule.types, type) && covers(rule.operations, operation.name)) open |= rule.conditions;
  }
  return open;
}

Dialect parse_dialect(std::string_view text, const std::string& file) {
  const TomlFile source(text, file);
  const toml::table& root = source.root();

  // The schema comes first, since a newer one may have keys that are unknown here.
  const toml::node& schema = source.required(root, "schema");
  if (const std::uint64_t number = source.natural(schema, "schema"); number != kSchema) {
    throw source.error(schema, fmt::format("schema {} is {}; this Lockstep reads schema {}", number,
                                           number > kSchema ? "too new" : "unknown", kSchema));
  }
  source.allow_keys(root, {"schema", "name", "rule"});

  Dialect dialect{.name = source.required_text(root, "name")};
  if (const toml::node* rules = root.get("rule")) {
    if (!rules->is_array()) throw source.error(*rules, "each rule must start with [[rule]]");
    for (const toml::node& rule : *rules->as_array()) {
      dialect.rules.push_back(read_rule(source, source.table(rule, "a rule")));
    }
  }
  return dialect;
}

}  // namespace lockstep
