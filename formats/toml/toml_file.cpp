#define TOML_IMPLEMENTATION
#define TOML_MAX_NESTED_VALUES 16
#include "formats/toml/toml_file.hpp"

#include <algorithm>
#include <utility>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/toml/misprint.hpp"
#include "formats/toml/toml_text.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kMostKeyParts = 16;
constexpr std::size_t kLongestName = 64;
constexpr std::size_t kLongestCause = 300;

}  // namespace

TomlFile::TomlFile(std::string_view text, std::string file, const std::vector<std::string>& free_keys,
                   std::vector<std::string> places, TomlLimits limits)
    : file_(std::move(file)), places_(std::move(places)) {
  if (text.size() > limits.bytes) throw error(1, fmt::format("the file is over {} bytes", limits.bytes));
  if (constexpr std::string_view kMark = "\xef\xbb\xbf"; text.starts_with(kMark)) {
    text.remove_prefix(kMark.size());
  }
  if (text.find('\0') != std::string_view::npos) throw error(1, "the file is not UTF-8 text");
  std::string quoted;
  try {
    quoted = quote_values(with_plain_spaces(text), free_keys);
    refuse_excess(quoted, limits.entries);
    root_ = toml::parse(quoted);
  } catch (const Misprint& cause) {
    throw error(cause.line + 1, cause.what());
  } catch (const toml::parse_error& cause) {
    throw error(cause.source().begin.line, cause.description());
  }
  lines_ = split(quoted, '\n');
  for (std::string& line : lines_) std::erase_if(line, continues_character);
}

// The parser bounds nested brackets, but recurses without limit on dotted keys and is quadratic in tables.
void TomlFile::refuse_excess(std::string_view text, std::size_t most_entries) const {
  std::size_t dots = 0;
  std::size_t entries = 0;
  for (std::size_t at = 0; at < text.size(); at += toml_token_size(text.substr(at))) {
    const auto refuse = [&](std::string_view cause) {
      return error(1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, at), '\n')), cause);
    };
    const char c = text[at];
    if (!is_ascii(c)) throw refuse("only strings and comments may hold characters other than ASCII");
    if (c == '`') throw refuse("a backquote is out of place; leave out Markdown's fences");
    if (c == ',' || c == '=' || c == '\n') dots = 0;
    if (c == '.' && ++dots == kMostKeyParts) {
      throw refuse(fmt::format("a key is nested more than {} deep", kMostKeyParts));
    }
    if ((c == '=' || c == '[') && ++entries > most_entries) {
      throw refuse(fmt::format("more than {} keys, tables and arrays", most_entries));
    }
  }
}

Error TomlFile::error(std::size_t line, std::string_view cause) const {
  line = std::max<std::size_t>(line, 1);
  const std::string place = line <= places_.size() ? places_[line - 1] : fmt::format("{}:{}", file_, line);
  const std::string text = fmt::format("{}: {}", place, shortened(cause, kLongestCause));
  return Error("{}", replace_all(printable(text), "\n", " "));
}

Error TomlFile::error(const toml::node& where, std::string_view cause) const {
  return error(where.source().begin.line, cause);
}

Error TomlFile::error_within(const toml::node& where, std::size_t line, std::string_view cause) const {
  // Counted from the end, since a line break that opens a string is not part of it.
  const toml::source_region& region = where.source();
  const auto breaks = static_cast<std::size_t>(std::ranges::count(where.value_or(std::string_view()), '\n'));
  const std::size_t after = std::min<std::size_t>(breaks - line, region.end.line - region.begin.line);
  return error(region.end.line - after, cause);
}

void TomlFile::require_schema(std::uint64_t known) const {
  const toml::node& schema = required(root_, "schema");
  if (const std::uint64_t number = natural(schema, "schema"); number != known) {
    throw error(schema, fmt::format("schema {} is {}; this Lockstep reads schema {}", number,
                                    number > known ? "too new" : "unknown", known));
  }
}

void TomlFile::allow_keys(const toml::table& table, const std::vector<std::string>& keys) const {
  for (const auto& [key, value] : table) {
    if (std::ranges::find(keys, key.str()) != keys.end()) continue;
    throw error(value, unknown_name("key", shortened(key.str(), kLongestName), keys));
  }
}

void TomlFile::allow_keys_in_any_case(const toml::table& table, const std::vector<std::string>& keys) const {
  for (const auto& [key, value] : table) {
    const std::string lower = lower_case(key.str());
    if (std::ranges::find(keys, lower) == keys.end())
      throw error(value, unknown_name("key", shortened(key.str(), kLongestName), keys));
    if (find(table, lower) != &value) throw error(value, fmt::format("the key '{}' is given twice", lower));
  }
}

const toml::node* TomlFile::find(const toml::table& table, std::string_view key) {
  for (const auto& [spelled, value] : table) {
    if (lower_case(spelled.str()) == key) return &value;
  }
  return nullptr;
}

const toml::node& TomlFile::required(const toml::table& table, std::string_view key) const {
  const toml::node* node = find(table, key);
  if (node == nullptr) throw error(table, fmt::format("the key '{}' is missing", key));
  return *node;
}

const toml::table& TomlFile::table(const toml::node& node, std::string_view what) const {
  if (!node.is_table()) throw error(node, fmt::format("{} must be a table", what));
  return *node.as_table();
}

const toml::array& TomlFile::array(const toml::node& node, std::string_view what) const {
  if (!node.is_array()) throw error(node, fmt::format("{} must be an array, in brackets", what));
  return *node.as_array();
}

const std::string& TomlFile::string(const toml::node& node, std::string_view what) const {
  if (!node.is_string()) throw error(node, fmt::format("{} must be a string, in quotes", what));
  return node.as_string()->get();
}

std::uint64_t TomlFile::natural(const toml::node& node, std::string_view what) const {
  const std::int64_t value = node.value_exact<std::int64_t>().value_or(-1);
  if (value < 0) throw error(node, fmt::format("{} must be an integer, 0 or more", what));
  return static_cast<std::uint64_t>(value);
}

const std::string& TomlFile::required_text(const toml::table& table, std::string_view key) const {
  const toml::node& node = required(table, key);
  const std::string& text = string(node, key);
  if (trimmed(text).empty()) throw error(node, fmt::format("{} is empty", key));
  return text;
}

std::string TomlFile::optional_text(const toml::table& table, std::string_view key) const {
  const toml::node* node = find(table, key);
  return node == nullptr ? "" : string(*node, key);
}

std::size_t TomlFile::choice(const toml::node& node, std::string_view what,
                             const std::vector<std::string>& names) const {
  const std::string& name = string(node, what);
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw error(node, unknown_name(what, shortened(name, kLongestName), names));
  return static_cast<std::size_t>(found - names.begin());
}

std::size_t TomlFile::choice_in_any_case(const toml::node& node, std::string_view what,
                                         const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, lower_case(trimmed(string(node, what))));
  return found != names.end() ? static_cast<std::size_t>(found - names.begin()) : choice(node, what, names);
}

std::optional<bool> TomlFile::optional_truth(const toml::table& table, std::string_view key) const {
  const toml::node* node = find(table, key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_boolean()) throw error(*node, fmt::format("{} must be true or false", key));
  return node->as_boolean()->get();
}

std::string TomlFile::spelling(const toml::node& number) const {
  const toml::source_region& region = number.source();
  std::string text = lines_.at(region.begin.line - 1)
                         .substr(region.begin.column - 1, region.end.column - region.begin.column);
  std::erase(text, '_');
  return text;
}

}  // namespace lockstep
