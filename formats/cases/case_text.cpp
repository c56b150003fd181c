#include "formats/cases/case_text.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/cases/case_lanes.hpp"
#include "formats/cases/case_source.hpp"
#include "formats/cases/case_table.hpp"
#include "formats/toml/toml_text.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"
#include "program/root.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kMostValues = 16;
constexpr std::size_t kMostValuesInFile = 256;
constexpr std::size_t kLineWidth = 100;

std::string toml_value(Type type, Bits bits) {
  if (is_float(type) && is_nan(type, bits)) return '"' + to_hex(type, bits) + '"';
  const std::string text = to_decimal(type, bits);
  if (type == Type::U64 && bits > largest_of(Type::I64)) return '"' + text + '"';
  return is_float(type) && text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

void collect_inputs(const Expr& expr, std::vector<std::size_t>& used) {
  if (expr.operation == nullptr && std::ranges::count(used, expr.input) == 0) used.push_back(expr.input);
  for (const Expr& operand : expr.operands) collect_inputs(operand, used);
}

std::vector<std::string> toml_values(Type type, const Column& column) {
  std::vector<std::string> values;
  for (const Bits bits : column) values.push_back(toml_value(type, bits));
  return values;
}

// In a file whose decimals are rounded, an exact float is given by its bits.
std::vector<std::string> rounded_values(Type type, const Column& column, const Places& places) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < column.size(); ++i) {
    const Place place = place_at(places, i);
    const std::string text = place == kExact ? to_hex(type, column[i]) : to_decimal(type, column[i], place);
    values.push_back(place == kExact || place == kEitherZero ? toml_string(text) : text);
  }
  return values;
}

std::string on_one_line(const std::vector<std::string>& values) {
  return fmt::format("[{}]", join(values, ", "));
}

std::string on_short_lines(const std::vector<std::string>& values) {
  if (std::string line = on_one_line(values); line.size() <= kLineWidth / 2) return line;
  std::vector<std::string> lines{" "};
  for (const std::string& value : values) {
    if (lines.back().size() + value.size() > kLineWidth) lines.emplace_back(" ");
    lines.back() += fmt::format(" {},", value);
  }
  return fmt::format("[\n{}\n]", join(lines, "\n"));
}

std::string input_text(const Input& input, const Column& column, std::uint64_t count, unsigned lanes,
                       const std::function<std::string(Type, const Column&)>& list) {
  std::string text = fmt::format("type = \"{}\"", name_of(input.type));
  if (input.form != Form::Array) text += fmt::format(", form = \"{}\"", name_of(input.form));
  if (lanes > 1) text += fmt::format(", lanes = \"{}\"", name_of(unsigned_type(size_of(input.type) / lanes)));
  if (input.route != Route::Global) text += fmt::format(", route = \"{}\"", name_of(input.route));
  if (input.form == Form::Index) {
    return fmt::format("{}, start = {}, step = {}, count = {}", text, toml_value(input.type, input.value),
                       toml_value(input.type, input.step), count);
  }
  return fmt::format("{}, values = {}", text,
                     list(input.type, input.form == Form::Literal ? Column{input.value} : column));
}

// What of a program no key of a case file says; empty if there is nothing.
std::string_view unsaid(const Program& program) {
  if (program.outputs.size() != 1 || program.outputs[0].components.size() != 1) return "several outputs";
  if (program.rank != 1) return "several dimensions";
  if (program.packed) return "packed operations";
  if (program.outputs[0].strided || program.outputs[0].route != Route::Global) return "the output's layout";
  for (const Input& input : program.inputs) {
    const Texture& texture = input.texture;
    if (input.form == Form::Generated) return "a generated input";
    if (input.strided) return "a strided input";
    if (input.in_place) return "an input that lies in the output";
    if (input.route == Route::Surface) return "a surface";
    if (input.route == Route::Texture &&
        (texture.memory != TextureMemory::Linear || texture.normalized || texture.reference_arch != 0))
      return "a texture other than a plain object over linear memory";
  }
  return "";
}

}  // namespace

std::string case_text(const Program& program, std::size_t output, const std::vector<Column>& inputs,
                      std::uint64_t count) {
  const Output& shown = program.outputs[output];
  std::vector<std::size_t> used;
  collect_inputs(shown.components[0], used);
  if (program.packed || (root_of(program) != nullptr && program.rank != 1) || shown.components.size() != 1 ||
      shown.route != Route::Global)
    return "";
  Program renamed = program;
  std::vector<std::string> parts;
  for (const std::size_t n : used) {
    Input& input = renamed.inputs[n];
    if (input.components != 1 || input.route >= Route::Texture || input.in_place ||
        (input.form == Form::Table && input.route != Route::Global) || input.form == Form::Generated ||
        inputs[n].size() > kMostValues)
      return "";
    input.name = name_of_input(parts.size());
    const auto list = [](Type type, const Column& column) { return on_one_line(toml_values(type, column)); };
    parts.push_back(fmt::format("{} = {{ {} }}", input.name, input_text(input, inputs[n], count, 1, list)));
  }
  return fmt::format("{{ expr = \"{}\", inputs = {{ {} }} }}", to_text(shown.components[0], renamed),
                     join(parts, ", "));
}

CaseFile parse_case_text(const std::string& text) {
  const TomlFile file("trial = " + text, "a report's trial");
  return read_case(file, file.table(file.required(file.root(), "trial"), "it"));
}

CaseFiles case_files(const CaseFile& file, const std::string& stem) {
  if (const std::string_view what = unsaid(file.program); !what.empty())
    throw Error("a case file cannot describe {}", what);
  const WholeCase whole = join_lanes(file);
  const Program& program = whole.file.program;
  CaseFiles files;
  const bool is_rounded = file.has_rounded_values();
  const auto list_for = [&](const std::string& name, const Places& places) {
    return [&files, &places, is_rounded, array = fmt::format("{}.{}.npy", stem, name)](Type type,
                                                                                       const Column& column) {
      if (column.size() <= kMostValuesInFile || !places.empty())
        return on_short_lines(is_rounded && is_float(type) ? rounded_values(type, column, places)
                                                           : toml_values(type, column));
      files.arrays.emplace_back(array, npy_bytes(type, column));
      return toml_string(array);
    };
  };
  const std::string expr = to_text(program.outputs[0].components[0], program);
  files.text = fmt::format("title = {}\n", toml_string(trimmed(file.title).empty() ? expr : file.title));
  if (!file.source.empty()) files.text += fmt::format("source = {}\n", toml_string(file.source));
  files.text += fmt::format("expr = {}\n", toml_string(expr));
  if (!file.observed.empty())
    files.text += fmt::format(
        "observed = {}\n", list_for("out", file.observed_places)(program.outputs[0].type(), file.observed));
  if (file.at != 0) files.text += fmt::format("at = {}\n", file.at);
  const std::size_t end_of_keys = files.text.size();
  const Places exact;
  files.text += "\n[inputs]\n";
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    const Input& input = program.inputs[i];
    files.text +=
        fmt::format("{} = {{ {} }}\n", input.name,
                    input_text(input, whole.file.inputs[i], file.count, whole.lanes[i],
                               list_for(input.name, file.is_rounded(i) ? file.input_places[i] : exact)));
  }
  // Exact values can look rounded.
  if (is_rounded || files.read_back().has_rounded_values())
    files.text.insert(end_of_keys, fmt::format("rounded = {}\n", is_rounded));
  return files;
}

CaseFile CaseFiles::read_back() const {
  const auto read_npy = [&](const std::string& name) {
    return std::ranges::find(arrays, name, [](const auto& array) { return array.first; })->second;
  };
  return parse_case(text, {"the case as a file", read_npy});
}

std::vector<fs::path> write_case_file(const fs::path& path, const CaseFile& file) {
  const CaseFiles files = case_files(file, plain_name(path.stem()));
  // The reader has the other rules and the limits.
  if (const CaseFile back = files.read_back(); back.count != file.count)
    throw Error("a case file cannot describe {} elements with inputs of {}", file.count, back.count);
  std::vector<fs::path> paths{path};
  for (const auto& [name, bytes] : files.arrays)
    write_file(paths.emplace_back(path.parent_path() / name), bytes);
  write_file(path, files.text);
  return paths;
}

}  // namespace lockstep
