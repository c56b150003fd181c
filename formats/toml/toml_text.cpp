#include "formats/toml/toml_text.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <optional>

#include <fmt/core.h>

#include "base/letters.hpp"
#include "formats/toml/misprint.hpp"

namespace lockstep {
namespace {

// The length of the UTF-8 character that `text` starts with, or 0.
std::size_t character_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (is_ascii(text[0])) return 1;
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (lead < 0xc2 || size > 4 || size > text.size()) return 0;
  unsigned code = lead & (0x7fU >> size);
  for (const char c : text.substr(1, size - 1)) {
    if (!continues_character(c)) return 0;
    code = code << 6U | (static_cast<unsigned char>(c) & 0x3fU);
  }
  const bool is_overlong = size > 2 && code < (size == 3 ? 0x800 : 0x10000);
  return is_overlong || (code >= 0xd800 && code < 0xe000) || code > 0x10ffff ? 0 : size;
}

bool is_in_bare_key(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-';
}

// The key's last part, of text that stops just before an `=`.
std::string key_before(std::string_view text) {
  while (!text.empty() && is_one_of(text.back(), " \t\"'")) text.remove_suffix(1);
  std::size_t start = text.size();
  while (start > 0 && is_in_bare_key(text[start - 1])) --start;
  return lower_case(text.substr(start));
}

// Whether the next line that is not blank could be no TOML, and so belongs to a printed array.
bool goes_on(std::string_view text) {
  text = text.substr(std::min(text.find_first_not_of(kBlanks), text.size()));
  if (text.empty() || is_one_of(text[0], "#`")) return false;
  if (text[0] == '[') {
    const std::size_t name = text.find_first_not_of("[ \t");
    return name != std::string_view::npos &&
           (is_one_of(text[name], kDigits) || is_one_of(text[name], ",:+-"));
  }
  const auto* end =
      std::ranges::find_if_not(text, [](char c) { return is_in_bare_key(c) || is_one_of(c, " \t.'\""); });
  return end == text.end() || *end != '=';
}

// The value that `text` starts with; empty for a string or a table, and none if its brackets do not pair.
std::optional<std::string_view> bare_value(std::string_view text, bool in_inline_table) {
  if (text.empty() || is_one_of(text[0], "'\"")) return "";
  const std::string_view ends = in_inline_table ? "\r\n#,}" : "\r\n#";
  std::string closers;
  std::size_t at = 0;
  for (; at < text.size(); at += toml_token_size(text.substr(at))) {
    const char c = text[at];
    if (closers.empty() && is_one_of(c, ends)) {
      if (!is_one_of(c, kBlanks) || !goes_on(text.substr(at))) break;
      at = text.find_first_not_of(kBlanks, at) - 1;
    }
    if (c == '=' && text[0] == '{') return "";
    if (const std::size_t kind = kOpeners.find(c); kind != std::string_view::npos) closers += kClosers[kind];
    if (!is_one_of(c, kClosers)) continue;
    if (!closers.ends_with(c)) return std::nullopt;
    closers.pop_back();
  }
  return closers.empty() ? std::optional(text.substr(0, at)) : std::nullopt;
}

}  // namespace

std::size_t toml_token_size(std::string_view text) {
  const char quote = text[0];
  if (quote == '#') return std::min(text.find('\n'), text.size());
  if (quote != '"' && quote != '\'') return 1;
  const std::string_view fence = text.substr(0, text.starts_with(std::string(3, quote)) ? 3 : 1);
  std::size_t at = fence.size();
  while (at < text.size() && !text.substr(at).starts_with(fence)) {
    if (text[at] == '\n' && fence.size() == 1) return at;
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  }
  // A multi-line string may end with quotes of its own.
  return std::min(fence.size() == 1 ? at + 1 : text.find_first_not_of(quote, at), text.size());
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const std::size_t size = character_size(text);
    if (size == 0) {
      quoted += "\ufffd";
    } else if (is_one_of(text[0], "\"\\\n")) {
      quoted += {'\\', text[0] == '\n' ? 'n' : text[0]};
    } else if (size == 1 && std::iscntrl(text[0]) != 0) {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(text[0]));
    } else {
      quoted += text.substr(0, size);
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return quoted + '"';
}

std::string with_plain_spaces(std::string_view text) {
  constexpr std::string_view kNoBreak = "\u00a0";
  std::string plain;
  while (!text.empty()) {
    const bool is_space = text.starts_with(kNoBreak);
    const std::size_t size = is_space ? kNoBreak.size() : toml_token_size(text);
    plain += is_space ? " " : text.substr(0, size);
    text.remove_prefix(size);
  }
  return plain;
}

std::string quote_values(std::string_view text, const std::vector<std::string>& keys) {
  std::string quoted;
  std::size_t tables = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view token = text.substr(at, toml_token_size(text.substr(at)));
    const bool is_wanted = token == "=" && std::ranges::count(keys, key_before(text.substr(0, at))) != 0;
    quoted += token;
    at += token.size();
    if (token == "{") ++tables;
    if (token == "}" && tables > 0) --tables;
    if (!is_wanted) continue;
    at = std::min(text.find_first_not_of(" \t", at), text.size());
    const std::optional<std::string_view> value = bare_value(text.substr(at), tables > 0);
    if (!value)
      throw Misprint(static_cast<std::size_t>(std::ranges::count(quoted, '\n')),
                     "the brackets of these values do not pair");
    if (value->empty()) continue;
    quoted += R"(""")";
    for (const char c : *value) quoted.append(is_one_of(c, "\"\\") ? "\\" : "") += c;
    quoted += R"(""")";
    at += value->size();
  }
  return quoted;
}

}  // namespace lockstep
