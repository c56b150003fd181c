#include "formats/cases/case_file.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/letters.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/arrays/npz.hpp"
#include "formats/arrays/shapes.hpp"
#include "formats/cases/case_lanes.hpp"
#include "formats/cases/case_source.hpp"
#include "formats/cases/case_table.hpp"
#include "formats/cases/case_values.hpp"
#include "oracles/values/value_text.hpp"
#include "program/root.hpp"
#include "program/type_spelling.hpp"

namespace lockstep {
namespace {

// With the count, these bound the work that one file can ask for.
constexpr std::size_t kMostInputs = 64;
constexpr std::size_t kLongestName = 64;
constexpr std::size_t kLongestExpression = 4096;
constexpr std::size_t kMostValues = std::size_t{1} << 27U;  // in all, with each lane as one

constexpr std::string_view kOutputName = "out";

// An input as the file gives it, before it is split into lanes.
struct Declaration {
  Input input;
  TypedColumn column;
  std::uint64_t count = 0;  // of an index
  unsigned lanes = 1;
  const toml::node* node = nullptr;
};

// What of its inputs the rest of a case depends on.
struct Inputs {
  Broadcast broadcast;
  std::vector<unsigned> lanes;
  std::vector<Digits> digits;
};

Bits read_value(const TomlFile& file, const toml::node& node, Type type) {
  const Column column = ValueReader{file}.read(node, type, "").values;
  if (column.size() != 1) throw file.error(node, fmt::format("one value is needed, not {}", column.size()));
  return column[0];
}

// An index of an unsigned type may count down too.
Bits read_step(const TomlFile& file, const toml::node& node, Type type) {
  const std::string text(trimmed(ValueReader{file}.text_of(node)));
  if (is_signed_integer(type) || !text.starts_with('-')) return read_value(file, node, type);
  return (Bits{0} - file.at(node, [&] { return parse_pasted_value(type, text.substr(1)); })) & mask_of(type);
}

template <class Enum>
Enum read_enum(const TomlFile& file, const toml::table& table, std::string_view key,
               const std::vector<Enum>& members) {
  const toml::node* node = TomlFile::find(table, key);
  if (node == nullptr) return members.front();
  std::vector<std::string> names(members.size());
  std::ranges::transform(members, names.begin(), [](Enum member) { return name_of(member); });
  const auto found = std::ranges::find(names, lower_case(trimmed(file.string(*node, key))));
  return members[found != names.end() ? found - names.begin() : file.choice(*node, key, names)];
}

Type read_type(const TomlFile& file, const toml::node& node) {
  const std::string& name = file.string(node, "type");
  return file.at(node, [&] { return spelled_type(name); });
}

// `u8`, or with their number, `u8x4`.
unsigned read_lanes(const TomlFile& file, const toml::node& node, Type type) {
  const std::string name = lower_case(file.string(node, "lanes"));
  return file.at(node, [&] {
    const bool is_counted = name.ends_with("x2") || name.ends_with("x4");
    const Type lane = spelled_type(name.substr(0, name.size() - (is_counted ? 2 : 0)));
    if (lane != unsigned_type(size_of(lane))) throw Error("lanes are u8, u16 or u32, not {}", name_of(lane));
    const unsigned lanes = size_of(type) / size_of(lane);
    if (!is_integer(type) || (lanes != 2 && lanes != 4))
      throw Error("lanes of {} need an integer type 2 or 4 times as wide, not {}", name_of(lane),
                  name_of(type));
    if (is_counted && !name.ends_with(std::to_string(lanes)))
      throw Error("{} has {} lanes of {}", name_of(type), lanes, name_of(lane));
    return lanes;
  });
}

void refuse_keys(const TomlFile& file, const toml::table& table, Form form,
                 std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (const toml::node* node = TomlFile::find(table, key)) {
      throw file.error(*node, fmt::format("an input of form \"{}\" takes no '{}'", name_of(form), key));
    }
  }
}

// Any form but an index.
void read_listed(const ValueReader& reader, const toml::table& table, Declaration& into) {
  const TomlFile& file = reader.file;
  Input& input = into.input;
  refuse_keys(file, table, input.form, {"start", "step", "count"});
  if (input.form != Form::Array) refuse_keys(file, table, input.form, {"route", "lanes"});
  const toml::node* type = TomlFile::find(table, "type");
  const std::optional<Type> declared = type == nullptr ? std::nullopt : std::optional(read_type(file, *type));
  const toml::node& values = file.required(table, "values");
  TypedColumn& column = into.column = reader.read(values, declared, input.name);
  const std::size_t size = column.values.size();
  if (!input.is_in_memory() && size != 1)
    throw file.error(values, fmt::format("a {} has one value, not {}", name_of(input.form), size));
  if (size == 0) throw file.error(values, "values is empty");

  input.type = column.type;
  input.route =
      read_enum<Route>(file, table, "route", {Route::Global, Route::Vector, Route::Shared, Route::Texture});
  if (const toml::node* lanes = TomlFile::find(table, "lanes"))
    into.lanes = read_lanes(file, *lanes, input.type);
  if (input.form == Form::Literal) input.value = std::exchange(column.values, {})[0];
  if (input.form == Form::Table) {
    Broadcast alone;
    alone.add(input.name, column);
    file.at(values, [&] { alone.require_one_order("a table"); });
  }
}

void read_index(const TomlFile& file, const toml::table& table, Declaration& into) {
  refuse_keys(file, table, Form::Index, {"values", "route", "lanes"});
  Input& input = into.input;
  input.type = read_type(file, file.required(table, "type"));
  if (!is_integer(input.type)) {
    throw file.error(table, fmt::format("an index needs an integer type, not {}", name_of(input.type)));
  }
  const toml::node* start = TomlFile::find(table, "start");
  const toml::node* step = TomlFile::find(table, "step");
  input.value = start == nullptr ? 0 : read_value(file, *start, input.type);
  input.step = step == nullptr ? 1 : read_step(file, *step, input.type);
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

Declaration read_input(const ValueReader& reader, const std::string& name, const toml::node& node) {
  const TomlFile& file = reader.file;
  if (name.size() > kLongestName) {
    throw file.error(node, fmt::format("an input's name has more than {} characters", kLongestName));
  }
  if (!is_identifier(name)) {
    throw file.error(node,
                     fmt::format("'{}' is no identifier: use a letter, then letters, digits and _", name));
  }
  if (name == kOutputName) throw file.error(node, fmt::format("'{}' is the output's name", name));
  const toml::table& table = file.table(node, fmt::format("the input '{}'", name));
  file.allow_keys_in_any_case(table, {"type", "form", "values", "start", "step", "count", "route", "lanes"});
  Declaration declared{.input = {.name = name,
                                 .form = read_enum<Form>(
                                     file, table, "form",
                                     {Form::Array, Form::Scalar, Form::Literal, Form::Index, Form::Table})}};
  if (declared.input.form == Form::Index) {
    read_index(file, table, declared);
  } else {
    read_listed(reader, table, declared);
  }
  declared.node = &node;
  return declared;
}

void require_room(const TomlFile& file, const Declaration& last, std::size_t held) {
  if (held > kMostValues)
    throw file.error(*last.node, fmt::format("the inputs have more than {} values in all", kMostValues));
}

std::vector<Declaration> read_declarations(ValueReader& reader, const toml::table& root) {
  const TomlFile& file = reader.file;
  const toml::table& table = file.table(file.required(root, "inputs"), "inputs");
  if (table.empty() || table.size() > kMostInputs) {
    throw file.error(table,
                     fmt::format("there must be from 1 to {} inputs, not {}", kMostInputs, table.size()));
  }
  // The parser sorts keys by name.
  std::vector<const toml::key*> keys;
  for (const auto& [key, value] : table) keys.push_back(&key);
  std::ranges::sort(keys, [](auto* a, auto* b) { return a->source().begin < b->source().begin; });

  for (const toml::key* key : keys) reader.input_names.emplace_back(key->str());

  std::vector<Declaration> all;
  std::size_t held = 0;
  for (const std::string& name : reader.input_names) {
    const Declaration& declared = all.emplace_back(read_input(reader, name, *table.get(name)));
    held += declared.column.values.size();
    require_room(file, declared, held);
  }
  return all;
}

// Fills in the inputs and the count.
Inputs read_inputs(ValueReader& reader, const toml::table& root, CaseFile& into) {
  const TomlFile& file = reader.file;
  std::vector<Declaration> all = read_declarations(reader, root);
  Inputs inputs;
  Broadcast& broadcast = inputs.broadcast;
  for (const Declaration& one : all) {
    if (one.input.form == Form::Array) file.at(*one.node, [&] { broadcast.add(one.input.name, one.column); });
  }
  for (const Declaration& one : all) {
    if (one.input.form == Form::Index)
      file.at(*one.node, [&] { broadcast.add_index(one.input.name, one.count); });
  }
  into.count = element_count(broadcast.shape());
  std::size_t held = 0;
  for (Declaration& one : all) {
    if (one.input.form == Form::Array) file.at(*one.node, [&] { broadcast.stretch(one.column); });
    held += one.column.values.size() * one.lanes;
    require_room(file, one, held);
    into.program.inputs.push_back(std::move(one.input));
    into.inputs.push_back(std::move(one.column.values));
    inputs.lanes.push_back(one.lanes);
    inputs.digits.push_back(std::move(one.column.digits));
  }
  return inputs;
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

// Returns what their digits suggest.
Digits read_observed(const ValueReader& reader, Broadcast shape, CaseFile& into) {
  const TomlFile& file = reader.file;
  const std::uint64_t count = element_count(result_shape(into.program, {into.count}, into.table));
  const toml::node* at = TomlFile::find(file.root(), "at");
  if (at != nullptr) {
    into.at = file.natural(*at, "at");
    if (into.at >= count) {
      throw file.error(*at, fmt::format("at is {}, but the last element is {}", into.at, count - 1));
    }
  }
  const toml::node* observed = TomlFile::find(file.root(), "observed");
  if (observed == nullptr) return {};
  TypedColumn column = reader.read(*observed, into.program.outputs[0].type(), "");
  // A root takes the elements as one line, whatever axis the reporter had in mind.
  if (root_of(into.program) != nullptr && !has_root(into.program, {Signature::Gather}))
    (shape = {}).add_index(std::string(kOutputName), count);
  file.at(*observed,
          [&] { shape.require_place_for(column, at == nullptr ? std::nullopt : std::optional(into.at)); });
  into.observed = std::move(column.values);
  if (into.observed.size() > count - into.at) {
    throw file.error(*observed, fmt::format("observed runs to element {}, but the last element is {}",
                                            into.at + into.observed.size() - 1, count - 1));
  }
  return column.digits;
}

bool minds_order(const Operation& root) {
  if (root.signature == Signature::Reduction)
    return root.combines.starts_with("arg") || root.combines == "compose";
  return root.signature != Signature::Gather;
}

CaseFile read_case(ValueReader& reader, const toml::table& table, Inputs& inputs) {
  const TomlFile& file = reader.file;
  // The expression is typed over the inputs as declared, so lanes are split only afterwards.
  WholeCase whole;
  inputs = read_inputs(reader, table, whole.file);
  whole.lanes = inputs.lanes;
  Program& program = whole.file.program;
  program.outputs.push_back(
      {.name = std::string(kOutputName), .components = {read_expression(file, table, program)}});
  CaseFile result = split_lanes(std::move(whole));
  if (const Expr* root = root_of(result.program); root != nullptr) {
    const std::string name(root->operation->name);
    file.at(file.required(table, "expr"), [&] {
      if (result.is_huge()) throw Error("{} takes at most {} elements here", name, kMostHeldElements);
      if (minds_order(*root->operation)) inputs.broadcast.require_one_order(name);
    });
    if (root->operation->takes_table()) result.table.shape = {result.inputs[root->operands[0].input].size()};
  }
  return result;
}

// A case file may come from a stranger, and what it names ends up in reports.
std::string read_npy_beside(const fs::path& case_file, const std::string& name) {
  const fs::path path = fs::path(name).lexically_normal();
  if (path.is_absolute() || *path.begin() == "..")
    throw Error("{} must be in the case file's folder, or below it", name);
  return read_npy_file(case_file.parent_path() / path);
}

}  // namespace

CaseFile read_case(const TomlFile& file, const toml::table& table) {
  ValueReader reader{file};
  Inputs inputs;
  return read_case(reader, table, inputs);
}

std::string read_npy_file(const fs::path& path) {
  if (path.native().find('\0') != std::string::npos) throw Error("a file's name cannot hold U+0000");
  // Opening a pipe would wait for ever.
  if (std::error_code ignored; fs::is_other(path, ignored))
    throw Error("{} is a pipe or a device; save it to a file first", path.string());
  return read_file(path, lower_case(path.extension().string()) == ".npz" ? kLargestNpz : kLargestNpy);
}

CaseFile parse_case(std::string_view text, const CaseSource& source) {
  const TomlFile file(text, source.file, {"values", "observed", "start", "step"}, source.places);
  file.allow_keys_in_any_case(file.root(),
                              {"title", "source", "expr", "observed", "at", "rounded", "inputs"});
  const std::string& title = file.required_text(file.root(), "title");
  ValueReader reader{file, source.read_npy};
  if (const toml::node* rounded = TomlFile::find(file.root(), "rounded")) {
    reader.is_rounded = rounded->value_exact<bool>();
    if (!reader.is_rounded) throw file.error(*rounded, "rounded must be true or false");
  }
  Inputs inputs;
  CaseFile result = read_case(reader, file.root(), inputs);
  result.title = title;
  result.source = file.optional_text(file.root(), "source");
  inputs.digits.push_back(read_observed(reader, inputs.broadcast, result));
  result.input_places = places_of(std::move(inputs.digits), source.places.empty());
  result.observed_places = std::move(result.input_places.back());
  result.input_places.pop_back();
  return result;
}

CaseFile parse_case_file(std::string_view text, const std::string& file) {
  return parse_case(text, {file, [&](const std::string& name) { return read_npy_beside(file, name); }});
}

CaseFile load_case_file(const fs::path& path) {
  return parse_case_file(read_file(path, kLargestCaseFile), path);
}

}  // namespace lockstep
