#include "oracles/known/error_globs.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "base/letters.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

// As in "error 700", "(6)", "E1234" or "int32".
bool is_a_code(std::string_view before, std::string_view after) {
  if (before.ends_with('(') && after.starts_with(')')) return true;
  if (!before.empty() &&
      (std::isalpha(static_cast<unsigned char>(before.back())) != 0 || before.back() == '_'))
    return true;
  const std::string words = lower_case(before.substr(0, before.find_last_not_of(" :=#([-") + 1));
  return any_glob_matches({"*error", "*err", "*errno", "*code", "*status", "*signal", "*result", "*returned"},
                          words);
}

// Text and numbers in turn, with text first and last. Codes count as text.
std::vector<std::string> text_and_numbers(std::string_view line) {
  std::vector<std::string> parts(1);
  for (std::size_t at = 0; at < line.size();) {
    const std::size_t start = std::min(line.find_first_of(kDigits, at), line.size());
    const std::size_t end = std::min(line.find_first_not_of(kDigits, start), line.size());
    const bool is_text = start == end || is_a_code(line.substr(0, start), line.substr(end));
    const std::size_t sign = !is_text && start > at && line[start - 1] == '-' ? 1 : 0;
    parts.back() += line.substr(at, (is_text ? end : start - sign) - at);
    if (!is_text) parts.insert(parts.end(), {std::string(line.substr(start - sign, end - start + sign)), ""});
    at = end;
  }
  return parts;
}

// Compilers put a kernel's file, and its line there, in one word.
bool changes_from_run_to_run(const std::string& word) {
  const std::size_t hex = word.find("0x");
  const bool is_address = hex != std::string::npos &&
                          std::min(word.find_first_not_of(kHexDigits, hex + 2), word.size()) > hex + 10;
  return is_address || (word.size() > 2 && word.find('/') != std::string::npos);
}

}  // namespace

std::string error_glob(const std::string& line, bool any_numbers) {
  std::vector<std::string> words = split(line, ' ');
  std::ranges::replace_if(words, changes_from_run_to_run, "*");
  std::string glob = join(words, " ");
  std::ranges::replace_if(glob, [](char c) { return c < ' ' || c > '~'; }, '?');
  std::vector<std::string> parts = text_and_numbers(glob);
  for (std::size_t n = 1; n < parts.size() && any_numbers; n += 2) parts[n] = "*";
  return join(parts, "");
}

std::string common_glob(const std::string& a, const std::string& b) {
  std::vector<std::string> parts = text_and_numbers(a);
  const std::vector<std::string> others = text_and_numbers(b);
  if (parts.size() != others.size()) return "";
  for (std::size_t n = 0; n < parts.size(); ++n) {
    if (parts[n] == others[n]) continue;
    if (n % 2 == 0) return "";
    parts[n] = "*";
  }
  return join(parts, "");
}

}  // namespace lockstep
