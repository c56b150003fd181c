#include "formats/cases/case_inputs.hpp"

#include <algorithm>
#include <cctype>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/cases/case_limits.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kMostUndeclaredInputs = 64;
constexpr std::size_t kLongestName = 64;

constexpr std::string_view kLayoutKeys = "shape strides offset buffer repeat except";

// An index of an unsigned type may count down too.
Bits read_step(const TomlFile& file, const toml::node& node, Type type) {
  const std::string text(trimmed(ValueReader{file}.text_of(node)));
  if (is_signed_integer(type) || !text.starts_with('-')) return read_one_value(file, node, type);
  return (Bits{0} - file.at(node, [&] { return parse_pasted_value(type, text.substr(1)); })) & mask_of(type);
}

// The position of its value among the names, of which the first is the default.
std::size_t read_choice(const TomlFile& file, const InputEntry& entry, std::string_view key,
                        const std::vector<std::string>& names) {
  const toml::node* node = entry.find(key);
  return node == nullptr ? 0 : file.choice_in_any_case(*node, key, names);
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

void refuse_keys(const TomlFile& file, const InputEntry& entry, std::string_view keys) {
  for (const std::string& key : split(keys, ' ')) {
    if (const toml::node* node = entry.find(key)) {
      throw file.error(*node, fmt::format("an input of form \"{}\" takes no '{}'",
                                          entry.is_table ? "table" : name_of(entry.input.form), key));
    }
  }
}

void refuse_keys_of_other_forms(const TomlFile& file, const InputEntry& entry) {
  const Input& input = entry.input;
  if (input.has_shape() && !input.is_in_memory()) {
    refuse_keys(file, entry, "values route lanes buffer repeat except");
    return;
  }
  refuse_keys(file, entry, "start step count");
  if (entry.is_table) refuse_keys(file, entry, "lanes");
  if (!input.has_shape()) refuse_keys(file, entry, fmt::format("route lanes {}", kLayoutKeys));
}

// Of an index or a generated input.
Shape read_extents(const TomlFile& file, const InputEntry& entry) {
  if (const toml::node* shape = entry.find("shape")) {
    if (entry.find("count") != nullptr) throw file.error(*shape, "give either 'count' or 'shape'");
    return read_shape(file, *shape);
  }
  const toml::node& node = file.required(*entry.table, "count");
  const std::uint64_t count = file.natural(node, "count");
  if (count == 0 || count > kMostCaseFileElements)
    throw file.error(node, fmt::format("count must be from 1 to {}, not {}", kMostCaseFileElements, count));
  return {count};
}

// Components are the last dimension of an array, or follow each other in a flat list.
Shape shape_of_elements(const TypedColumn& column, unsigned components) {
  Shape shape = at_least_1d(column.shape);
  if (components == 1) return shape;
  if (shape.size() == 1 && shape[0] % components == 0) return {shape[0] / components};
  if (shape.back() != components)
    throw Error("values of the shape {} do not make elements of {} components", shape_text(shape),
                components);
  shape.pop_back();
  return shape;
}

// Of an array, a scalar or a literal.
void read_values(const ValueReader& reader, std::optional<Type> type, std::span<const InputEntry> earlier,
                 InputEntry& entry) {
  const TomlFile& file = reader.file;
  Input& input = entry.input;
  const toml::node* shape = entry.find("shape");
  if (shape != nullptr) entry.shape = read_shape(file, *shape);
  if (const toml::node* buffer = entry.find("buffer")) entry.owner = read_owner(file, *buffer, earlier);
  if (entry.owner && !type) type = earlier[*entry.owner].input.type;
  if (entry.owner && entry.find("values") == nullptr) {
    input.type = type.value();
    if (shape == nullptr) entry.shape = earlier[*entry.owner].shape;
    return;
  }
  const toml::node& values = file.required(*entry.table, "values");
  entry.column = reader.read(values, type, input.name);
  input.type = entry.column.type;
  const std::size_t size = entry.column.values.size();
  if (!input.has_shape() && size != 1)
    throw file.error(values, fmt::format("a {} has one value, not {}", name_of(input.form), size));
  if (shape != nullptr || !input.has_shape()) return;
  if (size == 0) throw file.error(values, "values is empty; an empty array needs a shape, such as [0]");
  entry.shape = file.at(values, [&] { return shape_of_elements(entry.column, input.components); });
}

void read_index(const TomlFile& file, InputEntry& entry) {
  Input& input = entry.input;
  input.type = read_type(file, file.required(*entry.table, "type"));
  if (!is_integer(input.type))
    throw file.error(*entry.table,
                     fmt::format("an index needs an integer type, not {}", name_of(input.type)));
  const toml::node* start = entry.find("start");
  const toml::node* step = entry.find("step");
  input.value = start == nullptr ? 0 : read_one_value(file, *start, input.type);
  input.step = step == nullptr ? 1 : read_step(file, *step, input.type);
  entry.shape = read_extents(file, entry);
}

bool is_identifier(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

void require_usable_name(const std::string& name) {
  if (name.size() > kLongestName) throw Error("an input's name has more than {} characters", kLongestName);
  if (!is_identifier(name))
    throw Error("'{}' is no identifier: use a letter, then letters, digits and _", name);
  if (name == "out") throw Error("'{}' is the output's name", name);
}

InputEntry entry_for(const TomlFile& file, const Input& input, const toml::node& node) {
  const toml::table& table = file.table(node, fmt::format("the input '{}'", input.name));
  file.allow_keys_in_any_case(
      table, split(fmt::format("type form values start step count route lanes {}", kLayoutKeys), ' '));
  return {input, &table};
}

InputEntry read_undeclared(const ValueReader& reader, const std::string& name, const toml::node& node,
                           std::span<const InputEntry> earlier) {
  const TomlFile& file = reader.file;
  file.at(node, [&] { require_usable_name(name); });
  InputEntry entry = entry_for(file, {name}, node);
  Input& input = entry.input;
  const std::size_t form = read_choice(file, entry, "form", form_names());
  entry.is_table = form_names()[form] == "table";
  input.form = entry.is_table ? Form::Array : static_cast<Form>(form);
  refuse_keys_of_other_forms(file, entry);
  if (input.form == Form::Index) {
    read_index(file, entry);
    return entry;
  }
  const toml::node* type = entry.find("type");
  read_values(reader, type == nullptr ? std::nullopt : std::optional(read_type(file, *type)), earlier, entry);
  input.route = static_cast<Route>(read_choice(file, entry, "route", route_names()));
  if (const toml::node* lanes = entry.find("lanes")) entry.lanes = read_lanes(file, *lanes, input.type);
  if (input.form == Form::Literal) input.value = entry.column.values[0];
  return entry;
}

InputEntry read_declared(const ValueReader& reader, const Input& input, const toml::node& node,
                         std::span<const InputEntry> earlier) {
  const TomlFile& file = reader.file;
  InputEntry entry = entry_for(file, input, node);
  for (const std::string_view key : {"type", "form", "route", "lanes", "step", "start"}) {
    if (entry.find(key) != nullptr && (key != "start" || input.form != Form::Generated))
      throw file.error(*entry.find(key),
                       fmt::format("expr declares '{}', so it takes no '{}' here", input.name, key));
  }
  refuse_keys_of_other_forms(file, entry);
  if (input.form == Form::Index || input.form == Form::Generated) {
    entry.shape = read_extents(file, entry);
  } else {
    read_values(reader, input.type, earlier, entry);
  }
  if (const toml::node* start = entry.find("start"); input.form == Form::Generated)
    entry.column.values = {start == nullptr ? 0 : read_one_value(file, *start, Type::U64)};
  // A literal's value is repeated here only to say how many of its digits are known.
  if (input.form == Form::Literal && entry.column.values[0] != input.value)
    throw file.error(node, fmt::format("expr gives '{}' another value", input.name));
  if (input.has_shape() && entry.shape.size() != input.rank) {
    throw file.error(node, fmt::format("'{}' has the shape {}, but expr declares it with rank={}", input.name,
                                       shape_text(entry.shape), input.rank));
  }
  return entry;
}

// A file of a few lines can name one large .npy file many times.
void require_room(const TomlFile& file, std::span<const InputEntry> entries) {
  std::uint64_t held = 0;
  for (const InputEntry& entry : entries) held += entry.column.values.size();
  file.at(*entries.back().table, [&] { require_room_for_inputs(held); });
}

const toml::table& no_entries() {
  static const toml::table none;
  return none;
}

const toml::table& inputs_in(const TomlFile& file, const toml::table& root, bool are_optional) {
  if (are_optional && TomlFile::find(root, "inputs") == nullptr) return no_entries();
  return file.table(file.required(root, "inputs"), "inputs");
}

}  // namespace

bool InputEntry::has_layout() const {
  return std::ranges::any_of(split(kLayoutKeys, ' '),
                             [&](const std::string& key) { return find(key) != nullptr; });
}

std::vector<std::string> form_names() { return {"array", "scalar", "literal", "index", "table"}; }
std::vector<std::string> route_names() { return {"global", "vector", "shared", "texture"}; }

std::vector<InputEntry> read_undeclared_inputs(ValueReader& reader, const toml::table& root,
                                               const std::vector<std::string>& declared) {
  const TomlFile& file = reader.file;
  const toml::table& table = inputs_in(file, root, !declared.empty());
  // The parser sorts keys by name.
  std::vector<const toml::key*> keys;
  for (const auto& [key, value] : table) {
    reader.input_names.emplace_back(key.str());
    if (std::ranges::count(declared, key.str()) == 0) keys.push_back(&key);
  }
  std::ranges::sort(keys, [](auto* a, auto* b) { return a->source().begin < b->source().begin; });
  if ((keys.empty() && declared.empty()) || keys.size() > kMostUndeclaredInputs)
    throw file.error(
        table, fmt::format("there must be from 1 to {} inputs, not {}", kMostUndeclaredInputs, keys.size()));

  std::vector<InputEntry> entries;
  for (const toml::key* key : keys) {
    entries.push_back(read_undeclared(reader, std::string(key->str()), *table.get(key->str()), entries));
    require_room(file, entries);
  }
  return entries;
}

void read_declared_inputs(const ValueReader& reader, const toml::table& root, const Program& program,
                          std::vector<InputEntry>& entries) {
  const TomlFile& file = reader.file;
  for (const Input& input : std::span(program.inputs).subspan(entries.size())) {
    if (const toml::node* node = inputs_in(file, root, true).get(input.name)) {
      entries.push_back(read_declared(reader, input, *node, entries));
      require_room(file, entries);
    } else if (input.form == Form::Literal) {
      entries.push_back({input, &no_entries()});
    } else {
      throw file.error(file.required(root, "expr"),
                       fmt::format("expr declares '{}', but [inputs] has no entry for it", input.name));
    }
  }
}

std::size_t read_owner(const TomlFile& file, const toml::node& node, std::span<const InputEntry> among) {
  const std::string& name = file.string(node, "buffer");
  for (std::size_t n = 0; n < among.size(); ++n) {
    if (among[n].input.name == name && among[n].input.is_in_memory()) return among[n].owner.value_or(n);
  }
  throw file.error(node, fmt::format("buffer must name an earlier input that is an array, and '{}' is none",
                                     shortened(name)));
}

Shape read_shape(const TomlFile& file, const toml::node& node) {
  Shape shape;
  if (node.is_integer()) {
    shape.push_back(file.natural(node, "an extent"));
  } else {
    for (const toml::node& extent : file.array(node, "shape"))
      shape.push_back(file.natural(extent, "an extent"));
  }
  if (shape.empty() || shape.size() > kMostDimensions)
    throw file.error(
        node, fmt::format("a shape has from 1 to {} dimensions, not {}", kMostDimensions, shape.size()));
  file.at(node, [&] { require_countable(shape); });
  return shape;
}

}  // namespace lockstep
