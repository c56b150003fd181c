#include "formats/cases/case_values.hpp"

#include <algorithm>

#include "base/letters.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/arrays/npz.hpp"
#include "formats/arrays/printed_array.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

// `a.npy`, `all.npz` or `all.npz:x`.
struct ArrayFile {
  std::string path;
  bool is_archive = false;
  std::string member;
};

std::optional<ArrayFile> file_named_by(const std::string& text) {
  constexpr std::string_view kArchive = ".npz";
  const std::string lower = lower_case(text);
  if (const std::size_t at = lower.rfind(".npz:"); at != std::string::npos)
    return ArrayFile{text.substr(0, at + kArchive.size()), true, text.substr(at + kArchive.size() + 1)};
  if (!lower.ends_with(kArchive) && !lower.ends_with(".npy")) return std::nullopt;
  return ArrayFile{text, lower.ends_with(kArchive)};
}

// An archive's only array will do, unless it is named for another input.
std::string member_for(const std::string& input, const std::vector<std::string>& inputs,
                       const std::vector<std::string>& members) {
  if (members.size() == 1 && std::ranges::count(inputs, members[0]) == 0) return members[0];
  if (!input.empty()) return input;
  return std::ranges::count(members, "observed") == 0 && std::ranges::count(members, "out") != 0 ? "out"
                                                                                                 : "observed";
}

}  // namespace

std::string ValueReader::text_of(const toml::node& node) const {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  if (node.is_number()) return file.spelling(node);
  if (!node.is_array()) throw file.error(node, "a value must be a number, true, false or a string");
  std::string text = "[";
  for (const toml::node& member : *node.as_array()) text += text_of(member) + ',';
  return text + ']';
}

TypedColumn ValueReader::read(const toml::node& node, std::optional<Type> type,
                              const std::string& input) const {
  const std::string text = text_of(node);
  if (const std::optional<ArrayFile> named = file_named_by(std::string(trimmed(text))); named && read_npy) {
    const std::string bytes = file.at(node, [&] { return read_npy(named->path); });
    const auto choose = [&](const std::vector<std::string>& members) {
      return named->member.empty() ? member_for(input, input_names, members) : named->member;
    };
    try {
      return named->is_archive ? parse_npy(npz_member(bytes, choose), type) : parse_npy(bytes, type);
    } catch (const Error& cause) {
      throw file.error(node, fmt::format("{}: {}", named->path, cause.what()));
    }
  }
  try {
    return parse_printed_array(text, type, is_rounded);
  } catch (const Misprint& cause) {
    throw file.error_within(node, node.is_string() ? cause.line : 0, cause.what());
  }
}

Bits read_one_value(const TomlFile& file, const toml::node& node, Type type) {
  const Column column = ValueReader{file}.read(node, type, "").values;
  if (column.size() != 1) throw file.error(node, fmt::format("one value is needed, not {}", column.size()));
  return column[0];
}

std::string toml_value(Type type, Bits bits) {
  if (is_float(type) && is_nan(type, bits)) return '"' + to_hex(type, bits) + '"';
  const std::string text = to_decimal(type, bits);
  if (type == Type::U64 && bits > largest_of(Type::I64)) return '"' + text + '"';
  return is_float(type) && text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::vector<std::string> toml_values(Type type, const Column& column) {
  std::vector<std::string> values;
  for (const Bits bits : column) values.push_back(toml_value(type, bits));
  return values;
}

}  // namespace lockstep
