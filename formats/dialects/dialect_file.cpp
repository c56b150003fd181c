#include "formats/dialects/dialect_file.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/toml/scope_table.hpp"
#include "formats/toml/toml_file.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kSchema = 1;
constexpr std::uint64_t kLargestDialect = 1U << 20U;  // bytes
constexpr unsigned kMostExtended = 8;

// The positions in `names` of a list's members. An empty list could mean all or none, so it is refused.
std::vector<std::size_t> choices(const TomlFile& file, const toml::table& rule, std::string_view key,
                                 std::string_view kind, const std::vector<std::string>& names) {
  const toml::array& list = file.array(file.required(rule, key), key);
  if (list.empty()) throw file.error(list, fmt::format("{} must name at least one {}", key, kind));
  std::vector<std::size_t> chosen;
  for (const toml::node& member : list) chosen.push_back(file.choice(member, kind, names));
  return chosen;
}

std::string number_text(const TomlFile& file, const toml::node& node, std::string_view what) {
  if (!node.is_string() && !node.is_number())
    throw file.error(node, fmt::format("{} must be a number", what));
  return node.is_string() ? file.string(node, what) : file.spelling(node);
}

double number(const TomlFile& file, const toml::node& node, std::string_view what) {
  const std::string text = number_text(file, node, what);
  return file.at(node, [&] { return decode(Type::F64, parse_value(Type::F64, text)); });
}

std::vector<Type> read_types(const TomlFile& file, const toml::table& rule, std::string_view key) {
  std::vector<Type> types;
  if (!rule.contains(key)) return types;
  for (const std::size_t type : choices(file, rule, key, "type", type_names()))
    types.push_back(static_cast<Type>(type));
  return types;
}

std::optional<OperandRange> read_range(const TomlFile& file, const toml::table& rule) {
  OperandRange range{.outside = rule.contains("outside")};
  if (range.outside && rule.contains("within"))
    throw file.error(rule, "a rule takes within or outside, not both");
  const std::string_view key = range.outside ? "outside" : "within";
  if (!rule.contains(key) && !rule.contains("operand")) return std::nullopt;
  const toml::array& ends = file.array(file.required(rule, key), key);
  if (ends.size() == 2) {
    range.from = number(file, ends[0], key);
    range.to = number(file, ends[1], key);
  }
  if (ends.size() != 2 || !(range.from <= range.to)) {
    throw file.error(ends, fmt::format("{} takes two numbers, the smaller first", key));
  }
  if (const toml::node* operand = rule.get("operand")) {
    const std::size_t chosen = file.choice(*operand, "operand", {"a", "b", "c", "|a|", "|b|", "|c|"});
    range.operand = static_cast<unsigned>(chosen % 3);
    range.of_size = chosen >= 3;
  }
  return range;
}

ErrorBound read_bound(const TomlFile& file, const toml::table& rule) {
  const auto read = [&](std::string_view key) {
    const double value = rule.contains(key) ? number(file, *rule.get(key), key) : 0;
    if (value >= 0 && value <= 1e18) return value;
    throw file.error(*rule.get(key), fmt::format("{} must be from 0 to 1e18", key));
  };
  ErrorBound bound{read("ulp"), read("ulp_per_unit"), read("absolute"), read("relative")};
  if (const toml::node* flag = rule.get("may_overflow")) {
    if (!flag->is_boolean()) throw file.error(*flag, "may_overflow must be true or false");
    bound.may_overflow = flag->value_or(false);
  }
  if (bound.ulp != static_cast<double>(static_cast<Bits>(bound.ulp))) {
    throw file.error(*rule.get("ulp"),
                     "ulp must be whole, since it is counted from the correctly rounded result");
  }
  if (bound.ulp + bound.ulp_per_unit + bound.absolute + bound.relative > 0) return bound;
  throw file.error(rule, "an approximate result needs a bound: ulp, absolute or relative");
}

// An operation at its T, with its result's type.
struct Typed {
  const Operation& operation;
  Type type;
  Type to;
};

// Those on which a rule bears.
std::vector<Typed> operations_under(const DialectRule& rule, std::uint64_t edition) {
  const Dialect alone{.rules = {rule}, .edition = edition};
  const auto bears_on = [&](const Operation& operation, Type type, Type to) {
    const bool exists = operation.converts != nullptr
                            ? operation.converts(type, to)
                            : operation.serves(type) && to == result_type_of(operation, type);
    if (!exists || alone.predates(operation, type, to)) return false;
    const Promise promise = alone.promise(operation, type, to);
    return !promise.is_exact() || !promise.undefined.empty() || !promise.conditional_bounds.empty() ||
           !promise.computed.empty() || promise.contracts || promise.skips_rounding;
  };
  std::vector<Typed> found;
  const std::size_t types = type_names().size();
  for (const std::string& name : rule.operations.empty() ? operation_names() : rule.operations) {
    const Operation& operation = operation_named(name);
    for (std::size_t pair = 0; pair < types * types; ++pair) {
      const Typed one{operation, static_cast<Type>(pair / types), static_cast<Type>(pair % types)};
      if (bears_on(operation, one.type, one.to)) found.push_back(one);
    }
  }
  return found;
}

std::string why_nothing_fits(const DialectRule& rule) {
  if (operations_under(rule, kLatestEdition).empty())
    return "no operation fits this rule; ranges, bounds and flushing are for floats only";
  return fmt::format("this rule needs catalogue = {} at the top of the file", kLatestEdition);
}

// Runs `work`, and says for which operation and type it failed.
auto for_one(const TomlFile& file, const toml::node& where, const Typed& typed, const auto& work) {
  try {
    return work();
  } catch (const Error& cause) {
    throw file.error(
        where, fmt::format("for {} on {}: {}", typed.operation.name, name_of(typed.type), cause.what()));
  }
}

// The operands, and then the constants, which have the operation's T.
Program read_names(const TomlFile& file, const toml::table& rule, const Typed& typed) {
  Program program;
  for (const Type type : operand_types(typed.operation, typed.type))
    program.add({.name = name_of_input(program.inputs.size()), .type = type});
  if (!rule.contains("constants")) return program;
  for (const auto& [key, value] : file.table(*rule.get("constants"), "constants")) {
    const std::string name(key.str());
    if (std::ranges::count(program.inputs, name, &Input::name) != 0)
      throw file.error(value, fmt::format("{} is an operand, and cannot name a constant", name));
    const std::string text = number_text(file, value, "a constant");
    program.add({name, typed.type, Form::Literal,
                 for_one(file, value, typed, [&] { return parse_value(typed.type, text); })});
  }
  return program;
}

// Its outputs are named after the operation.
Program read_meaning(const TomlFile& file, const toml::table& rule, const Typed& typed) {
  Program program = read_names(file, rule, typed);
  const auto add_output = [&](const toml::node& where) {
    const std::string& text = file.string(where, "expression");
    Expr tree = for_one(file, where, typed, [&] {
      if (typed.operation.kind != nullptr)
        throw Error("only an element-wise operation can be computed, and only from others");
      Expr expr = parse_expression(text, program);
      return expr.type == typed.to ? expr : convert(typed.to, std::move(expr));
    });
    program.outputs.push_back({std::string(typed.operation.name), {std::move(tree)}});
  };
  const toml::node& given = file.required(rule, "expression");
  if (const toml::array* list = given.as_array()) {
    for (const toml::node& one : *list) add_output(one);
  } else {
    add_output(given);
  }
  if (program.outputs.empty()) throw file.error(given, "expression must not be an empty list");
  return program;
}

DialectRule read_rule(const TomlFile& file, const toml::table& table, std::uint64_t edition) {
  using enum DialectRule::Effect;
  const std::vector<std::string> common{"result", "types", "operations", "source",
                                        "url",    "note",  "archs",      "versions"};
  const std::vector<std::string> scope{"results", "within", "outside", "operand"};
  const std::vector<std::string> bounds{"ulp", "ulp_per_unit", "absolute", "relative", "may_overflow"};
  const std::vector<std::string> meaning{"expression", "constants"};
  std::vector<std::string> keys{"when"};
  for (const auto& more : {common, scope, bounds, meaning}) keys.insert(keys.end(), more.begin(), more.end());
  file.allow_keys(table, keys);

  DialectRule rule{.types = read_types(file, table, "types"),
                   .results = read_types(file, table, "results"),
                   .range = read_range(file, table),
                   .archs = read_globs(file, table, "archs"),
                   .versions = read_versions(file, table)};
  if (table.contains("operations")) {
    const std::vector<std::string> names = operation_names();
    for (const std::size_t operation : choices(file, table, "operations", "operation", names)) {
      rule.operations.push_back(names[operation]);
    }
  }
  const std::vector<std::string> effects{"undefined", "approximate", "flushed", "contracted",
                                         "unrounded", "unbounded",   "computed"};
  const std::size_t effect = file.choice(file.required(table, "result"), "result", effects);
  rule.effect = static_cast<DialectRule::Effect>(effect);
  const auto refuse = [&](const std::vector<std::string>& strangers) {
    for (const std::string& key : strangers) {
      if (table.contains(key))
        throw file.error(*table.get(key),
                         fmt::format("{} does not go with result = \"{}\"", key, effects[effect]));
    }
  };
  if (rule.effect != Approximate) refuse(bounds);
  const bool leaves_open = rule.effect == Undefined || rule.effect == Unbounded;
  if (rule.effect != Computed) refuse(meaning);
  if (!leaves_open && rule.effect != Approximate && rule.effect != Computed)
    refuse({"when", "within", "outside", "operand"});
  if (rule.effect == Approximate) rule.bound = read_bound(file, table);
  // A rule that left everything undefined would more likely be a slip.
  if (table.contains("when") || (leaves_open && rule.operations.empty())) {
    const std::vector<std::string> conditions(condition::kNames.begin(), condition::kNames.end());
    for (const std::size_t bit : choices(file, table, "when", "condition", conditions)) {
      rule.conditions |= static_cast<Conditions>(1U << bit);
    }
  }
  rule.source = file.required_text(table, "source");
  // These are checked, but tell the judge nothing.
  for (const char* key : {"url", "note"}) static_cast<void>(file.optional_text(table, key));
  if (rule.effect == Computed) static_cast<void>(file.required(table, "operations"));
  const std::vector<Typed> covered = operations_under(rule, edition);
  if (covered.empty()) throw file.error(table, why_nothing_fits(rule));
  for (std::size_t n = 0; n < covered.size() && rule.effect == Computed; ++n)
    rule.meanings.push_back(read_meaning(file, table, covered[n]));
  return rule;
}

}  // namespace

Dialect parse_dialect(std::string_view text, const std::string& file) {
  const TomlFile source(text, file);
  const toml::table& root = source.root();

  source.require_schema(kSchema);
  source.allow_keys(root, {"schema", "name", "catalogue", "extends", "rule"});

  Dialect dialect{.name = source.required_text(root, "name"),
                  .extends = source.optional_text(root, "extends"),
                  .fingerprint = digest(text),
                  .edition = kFirstEdition};
  if (const toml::node* edition = root.get("catalogue"))
    dialect.edition = std::max(source.natural(*edition, "catalogue"), kFirstEdition);
  if (const toml::node* rules = root.get("rule")) {
    if (!rules->is_array()) throw source.error(*rules, "each rule must start with [[rule]]");
    for (const toml::node& table : *rules->as_array()) {
      DialectRule rule = read_rule(source, source.table(table, "a rule"), dialect.edition);
      (rule.archs.empty() && rule.versions.empty() ? dialect.rules : dialect.limited)
          .push_back(std::move(rule));
    }
  }
  return dialect;
}

Dialect read_dialect(const std::string& file, const std::string& shipped) {
  const auto read = [](const fs::path& path) {
    return parse_dialect(read_file(path, kLargestDialect), path);
  };
  Dialect dialect = read(file);
  fs::path path = file;
  for (unsigned depth = 0; !dialect.extends.empty(); ++depth) {
    if (depth == kMostExtended)
      throw Error("{}: it extends more than {} files, or itself", file, kMostExtended);
    const fs::path beside = path.parent_path() / dialect.extends;
    const fs::path named = fs::path(shipped) / (dialect.extends + ".toml");
    std::error_code ignored;
    const bool is_shipped = !shipped.empty() && !fs::exists(beside, ignored) && fs::exists(named, ignored);
    if (!is_shipped && !fs::exists(beside, ignored))
      throw Error("{}: it extends {}, which is neither a file nor a shipped dialect", path.string(),
                  beside.string());
    path = is_shipped ? named : beside;
    const Dialect base = read(path);
    dialect.rules.insert(dialect.rules.end(), base.rules.begin(), base.rules.end());
    dialect.limited.insert(dialect.limited.end(), base.limited.begin(), base.limited.end());
    dialect.fingerprint += base.fingerprint;
    dialect.edition = std::min(dialect.edition, base.edition);
    dialect.extends = base.extends;
  }
  return dialect;
}

}  // namespace lockstep
