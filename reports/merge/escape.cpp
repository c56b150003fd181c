#include "reports/merge/escape.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include <fmt/core.h>

#include "base/letters.hpp"
#include "base/text.hpp"

namespace lockstep::merge {
namespace {

constexpr std::size_t kLongestLine = 400;

struct Character {
  unsigned code = 0;
  std::size_t size = 0;
};

// Nothing for what UTF-8 forbids: a stray or missing byte, a longer form than needed, or a surrogate.
std::optional<Character> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return Character{lead, 1};
  if (size == 1 || size > 4 || size > text.size()) return std::nullopt;
  unsigned code = lead & (0x7fU >> size);
  for (const char c : text.substr(1, size - 1)) {
    if (!continues_character(c)) return std::nullopt;
    code = (code << 6U) | (static_cast<unsigned char>(c) & 0x3fU);
  }
  constexpr std::array kLeastCodes{0x80U, 0x800U, 0x10000U};
  if (code < kLeastCodes.at(size - 2) || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
    return std::nullopt;
  return Character{code, size};
}

// With U+FFFD for each byte that is no part of a character, and for the characters that `is_barred`.
std::string valid(std::string_view text, bool (*is_barred)(unsigned)) {
  if (std::ranges::all_of(text, is_ascii)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const std::optional<Character> character = first_character(text);
    const std::size_t size = character ? character->size : 1;
    result += character && !is_barred(character->code) ? text.substr(0, size) : "\xef\xbf\xbd";
    text.remove_prefix(size);
  }
  return result;
}

std::string backticks_around(std::string_view text, std::size_t fewest) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    fewest = std::max(fewest, run + 1);
  }
  std::string fence(fewest, '`');
  return fence;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  return valid(text, [](unsigned) { return false; });
}

std::string plain(std::string_view text) {
  // Some terminals obey the second set of control characters too.
  return printable(valid(
      text, [](unsigned code) { return (code >= 0x80 && code < 0xa0) || code == 0xfffe || code == 0xffff; }));
}

std::string one_line(std::string_view text) {
  return replace_all(plain(shortened(text, kLongestLine)), "\n", " ");
}

std::string xml_text(std::string_view text) {
  std::string result;
  for (const char c : plain(text)) {
    switch (c) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      default: result += c;
    }
  }
  return result;
}

std::string json_text(std::string_view text) {
  std::string result = "\"";
  for (const char c : valid_utf8(text)) {
    if (is_one_of(c, "\"\\<") || static_cast<unsigned char>(c) < ' ') {
      result += fmt::format("\\u{:04x}", static_cast<unsigned>(c));
    } else {
      result += c;
    }
  }
  return result + '"';
}

std::string code_span(std::string_view text) {
  const std::string line = one_line(text);
  const std::string fence = backticks_around(line, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 || line.empty() ? " " : "", line);
}

std::string code_block(std::string_view text) {
  const std::string lines = plain(text);
  return fmt::format("{0}text\n{1}{2}{0}\n", backticks_around(lines, 3), lines,
                     lines.ends_with('\n') ? "" : "\n");
}

}  // namespace lockstep::merge
