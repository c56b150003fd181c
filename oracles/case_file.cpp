#include "oracles/case_file.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "oracles/case_table.hpp"
#include "oracles/program/root.hpp"
#include "oracles/value_text.hpp"

namespace lockstep {
namespace {

// With the count, these bound the work that one file can ask for.
constexpr std::size_t kMostInputs = 64;
constexpr std::size_t kLongestName = 64;
constexpr std::size_t kLongestExpression = 4096;

constexpr std::string_view kOutputName = "out";

// An input as the file gives it, before it is split into lanes.
struct Declaration {
  Input input;
  Column values;
  std::uint64_t count = 0;  // 0 for a scalar, a literal or a table, which fit any
  unsigned lanes = 1;
};

std::string value_text(const TomlFile& file, const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  // Hex, octal and binary give the bits, as hex in quotes does.
  if (const auto* integer = node.as_integer();
      integer != nullptr && integer->flags() != toml::value_flags::none) {
    return fmt::format("{:#x}", integer->get());
  }
  if (node.is_number()) return file.spelling(node);
  throw file.error(node, "a value must be a number, true, false or a string");
}

Bits read_value(const TomlFile& file, const toml::node& node, Type type) {
  const std::string text = value_text(file, node);
  return file.at(node, [&] { return parse_value(type, text); });
}

Column read_values(const TomlFile& file, const toml::node& node, std::string_view key, Type type) {
  Column column;
  for (const toml::node& value : file.array(node, key)) column.push_back(read_value(file, value, type));
  return column;
}

// An index of an unsigned type may count down too.
Bits read_step(const TomlFile& file, const toml::node& node, Type type) {
  const std::string text = value_text(file, node);
  if (is_signed_integer(type) || !text.starts_with('-')) return read_value(file, node, type);
  return (Bits{0} - file.at(node, [&] { return parse_value(type, text.substr(1)); })) & mask_of(type);
}

template <class Enum>
Enum read_enum(const TomlFile& file, const toml::table& table, std::string_view key,
               const std::vector<Enum>& members) {
  if (!table.contains(key)) return members.front();
  std::vector<std::string> names(members.size());
  std::ranges::transform(members, names.begin(), [](Enum member) { return name_of(member); });
  return members[file.choice(file.required(table, key), key, names)];
}

void refuse_keys(const TomlFile& file, const toml::table& table, Form form,
                 std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (const toml::node* node = table.get(key)) {
      throw file.error(*node, fmt::format("an input of form \"{}\" takes no '{}'", name_of(form), key));
    }
  }
}

void read_array(const TomlFile& file, const toml::table& table, Declaration& into) {
  refuse_keys(file, table, Form::Array, {"start", "step", "count"});
  const Type type = into.input.type;
  const toml::node& values = file.required(table, "values");
  into.values = read_values(file, values, "values", type);
  into.count = into.values.size();
  if (into.count == 0) throw file.error(values, "values is empty");
  into.input.route =
      read_enum<Route>(file, table, "route", {Route::Global, Route::Vector, Route::Shared, Route::Texture});
  if (const toml::node* lanes = table.get("lanes")) {
    const Type lane = read_enum<Type>(file, table, "lanes", {Type::U8, Type::U16, Type::U32});
    into.lanes = size_of(type) / size_of(lane);
    if (!is_integer(type) || (into.lanes != 2 && into.lanes != 4)) {
      throw file.error(*lanes, fmt::format("lanes of {} need an integer type 2 or 4 times as wide, not {}",
                                           name_of(lane), name_of(type)));
    }
  }
}

void read_table(const TomlFile& file, const toml::table& table, Declaration& into) {
  refuse_keys(file, table, Form::Table, {"start", "step", "count", "route", "lanes"});
  read_array(file, table, into);
  into.count = 0;
}

void read_single(const TomlFile& file, const toml::table& table, Declaration& into) {
  Input& input = into.input;
  refuse_keys(file, table, input.form, {"start", "step", "count", "route", "lanes"});
  const toml::node& values = file.required(table, "values");
  const Column column = read_values(file, values, "values", input.type);
  if (column.size() != 1) {
    throw file.error(values, fmt::format("a {} has one value, not {}", name_of(input.form), column.size()));
  }
  if (input.form == Form::Literal) {
    input.value = column[0];
  } else {
    into.values = column;
  }
}

void read_index(const TomlFile& file, const toml::table& table, Declaration& into) {
  refuse_keys(file, table, Form::Index, {"values", "route", "lanes"});
  Input& input = into.input;
  if (!is_integer(input.type)) {
    throw file.error(table, fmt::format("an index needs an integer type, not {}", name_of(input.type)));
  }
  input.value = table.contains("start") ? read_value(file, file.required(table, "start"), input.type) : 0;
  input.step = table.contains("step") ? read_step(file, file.required(table, "step"), input.type) : 1;
  const toml::node& count = file.required(table, "count");
  into.count = file.natural(count, "count");
  if (into.count == 0 || into.count > kMostCaseFileElements) {
    throw file.error(count,
                     fmt::format("count must be from 1 to {}, not {}", kMostCaseFileElements, into.count));
  }
}

bool is_identifier(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

Declaration read_input(const TomlFile& file, const std::string& name, const toml::node& node) {
  if (name.size() > kLongestName) {
    throw file.error(node, fmt::format("an input's name has more than {} characters", kLongestName));
  }
  if (!is_identifier(name)) {
    throw file.error(node,
                     fmt::format("'{}' is no identifier: use a letter, then letters, digits and _", name));
  }
  if (name == kOutputName) throw file.error(node, fmt::format("'{}' is the output's name", name));
  const toml::table& table = file.table(node, fmt::format("the input '{}'", name));
  file.allow_keys(table, {"type", "form", "values", "start", "step", "count", "route", "lanes"});
  Declaration declared{
      .input = {
          .name = name,
          .type = static_cast<Type>(file.choice(file.required(table, "type"), "type", type_names())),
          .form = read_enum<Form>(file, table, "form",
                                  {Form::Array, Form::Scalar, Form::Literal, Form::Index, Form::Table})}};
  switch (declared.input.form) {
    case Form::Array: read_array(file, table, declared); break;
    case Form::Table: read_table(file, table, declared); break;
    case Form::Scalar:
    case Form::Literal: read_single(file, table, declared); break;
    case Form::Generated:
    case Form::Index: read_index(file, table, declared); break;
  }
  return declared;
}

// Fills in the inputs and the count. Returns each input's number of lanes.
std::vector<unsigned> read_inputs(const TomlFile& file, const toml::table& root, CaseFile& into) {
  const toml::table& table = file.table(file.required(root, "inputs"), "inputs");
  if (table.empty() || table.size() > kMostInputs) {
    throw file.error(table,
                     fmt::format("there must be from 1 to {} inputs, not {}", kMostInputs, table.size()));
  }
  // The parser sorts keys by name.
  std::vector<const toml::key*> keys;
  for (const auto& [key, value] : table) keys.push_back(&key);
  std::ranges::sort(keys, [](auto* a, auto* b) { return a->source().begin < b->source().begin; });

  std::vector<unsigned> lanes;
  std::string_view counted;
  into.count = 1;
  for (const toml::key* key : keys) {
    const toml::node& node = file.required(table, key->str());
    Declaration declared = read_input(file, std::string(key->str()), node);
    if (declared.count != 0) {
      if (!counted.empty() && declared.count != into.count) {
        throw file.error(node, fmt::format("'{}' has length {}, but '{}' has length {}", key->str(),
                                           declared.count, counted, into.count));
      }
      counted = key->str();
      into.count = declared.count;
    }
    into.program.inputs.push_back(std::move(declared.input));
    into.inputs.push_back(std::move(declared.values));
    lanes.push_back(declared.lanes);
  }
  return lanes;
}

void require_table_first(const Expr& expr, const Program& program) {
  const bool takes_table = expr.operation != nullptr && expr.operation->takes_table();
  if (takes_table && expr.operation->signature >= Signature::Sample)
    throw Error("a case file cannot describe the texture or surface that {} needs", expr.operation->name);
  const auto tables = std::ranges::count(program.inputs, Form::Table, &Input::form);
  bool fits = tables == (takes_table ? 1 : 0);
  for_each_node(expr, [&](const Expr& node) {
    const bool is_table = node.operation == nullptr && program.inputs[node.input].form == Form::Table;
    fits &= is_table == (takes_table && &node == expr.operands.data());
  });
  if (!fits)
    throw Error(
        "one input of form \"table\" must be the first operand of a gather, scatter or atomic, and no other");
}

Expr read_expression(const TomlFile& file, const toml::table& root, const Program& program) {
  const std::string& text = file.required_text(root, "expr");
  return file.at(file.required(root, "expr"), [&] {
    if (text.size() > kLongestExpression) throw Error("expr has more than {} characters", kLongestExpression);
    // a[0] would be read as all of a, which is neither its first element nor its first lane.
    if (text.find('[') != std::string::npos) throw Error("expr takes whole inputs, with no subscripts");
    Expr expr = parse_expression(text, program);
    require_table_first(expr, program);
    return expr;
  });
}

Expr add_literal(CaseFile& into, Type type, Bits value) {
  const Expr literal = into.program.literal(type, value);
  into.inputs.emplace_back();
  // The file may have taken the name already.
  std::string& name = into.program.inputs.back().name;
  while (std::ranges::count(into.program.inputs, name, &Input::name) > 1) name += 'k';
  return literal;
}

// Stores an input as lanes, and returns the expression that puts them back.
Expr split_into_lanes(CaseFile& into, std::size_t number, unsigned lanes) {
  Input& input = into.program.inputs[number];
  const Type declared = input.type;
  const Type whole = unsigned_type(size_of(declared));
  const Type lane = unsigned_type(size_of(declared) / lanes);
  input.type = lane;
  input.components = lanes;

  Column parts;
  for (const Bits value : into.inputs[number]) {
    for (unsigned i = 0; i < lanes; ++i) parts.push_back((value >> (i * width_of(lane))) & mask_of(lane));
  }
  into.inputs[number] = std::move(parts);

  Expr joined = convert(whole, into.program.read(number));
  for (unsigned i = 1; i < lanes; ++i) {
    const Expr shift = add_literal(into, whole, Bits{i} * width_of(lane));
    joined = call("or", {joined, call("shl", {convert(whole, into.program.read(number, i)), shift})});
  }
  return declared == whole ? joined : convert(declared, joined);
}

void substitute(Expr& expr, std::size_t input, const Expr& replacement) {
  if (expr.operation == nullptr && expr.input == input) {
    expr = replacement;
    return;
  }
  for (Expr& operand : expr.operands) substitute(operand, input, replacement);
}

void read_observed(const TomlFile& file, Type type, CaseFile& into) {
  const std::uint64_t count = element_count(result_shape(into.program, {into.count}, into.table));
  if (const toml::node* at = file.root().get("at")) {
    into.at = file.natural(*at, "at");
    if (into.at >= count) {
      throw file.error(*at, fmt::format("at is {}, but the last element is {}", into.at, count - 1));
    }
  }
  if (const toml::node* observed = file.root().get("observed")) {
    into.observed = read_values(file, *observed, "observed", type);
    if (into.observed.size() > count - into.at) {
      throw file.error(*observed, fmt::format("observed runs to element {}, but the last element is {}",
                                              into.at + into.observed.size() - 1, count - 1));
    }
  }
}

}  // namespace

CaseFile read_case(const TomlFile& file, const toml::table& table) {
  CaseFile result;
  // The expression is typed over the inputs as declared, so lanes are split only afterwards.
  const std::vector<unsigned> lanes = read_inputs(file, table, result);
  Expr expr = read_expression(file, table, result.program);
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    if (lanes[i] > 1) substitute(expr, i, split_into_lanes(result, i, lanes[i]));
  }
  result.program.outputs.push_back({.name = std::string(kOutputName), .components = {std::move(expr)}});
  if (const Expr* root = root_of(result.program); root != nullptr) {
    if (result.is_huge())
      throw file.error(file.required(table, "expr"), fmt::format("{} takes at most {} elements here",
                                                                 root->operation->name, kMostHeldElements));
    if (root->operation->takes_table()) result.table.shape = {result.inputs[root->operands[0].input].size()};
  }
  return result;
}

CaseFile parse_case_file(std::string_view text, const std::string& file) {
  const TomlFile source(text, file);
  source.allow_keys(source.root(), {"title", "source", "expr", "observed", "at", "inputs"});
  const std::string& title = source.required_text(source.root(), "title");
  CaseFile result = read_case(source, source.root());
  result.title = title;
  result.source = source.optional_text(source.root(), "source");
  read_observed(source, result.program.outputs[0].type(), result);
  return result;
}

CaseFile load_case_file(const fs::path& path) {
  return parse_case_file(read_file(path, kLargestCaseFile), path);
}

}  // namespace lockstep
