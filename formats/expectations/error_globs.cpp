#include "formats/expectations/error_globs.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

#include "base/letters.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

// As in "error 700", "E1234" or "int32".
bool is_a_code(std::string_view before) {
  if (!before.empty() && std::isalpha(static_cast<unsigned char>(before.back())) != 0) return true;
  const std::string words = lower_case(before.substr(0, before.find_last_not_of(" :=#([-") + 1));
  return any_glob_matches({"*error", "*err", "*errno", "*code", "*status", "*signal", "*result", "*returned"},
                          words);
}

// With its fraction and its exponent.
std::size_t end_of_number(std::string_view line, std::size_t start) {
  const auto after_digits = [&](std::size_t at) {
    return std::min(line.find_first_not_of(kDigits, at), line.size());
  };
  std::size_t end = after_digits(start);
  for (const std::string_view joint : {".", "e", "e-", "e+"}) {
    const std::size_t next = end + joint.size();
    if (line.substr(end).starts_with(joint) && after_digits(next) > next) end = after_digits(next);
  }
  return end;
}

// Compilers put a kernel's file, and its line there, in one word. "nvrtc/OUT_OF_MEMORY" is no path.
bool is_a_path(std::string_view word) {
  const auto is_letter = [&](std::size_t at) {
    return at < word.size() && std::isalnum(static_cast<unsigned char>(word[at])) != 0;
  };
  const std::size_t slash = word.find('/');
  if (slash == std::string_view::npos) return false;
  const std::size_t dot = word.rfind('.');
  return ((slash == 0 || !is_letter(slash - 1)) && word.size() > slash + 2) ||
         (dot != std::string_view::npos && dot > slash && is_letter(dot + 1));
}

bool changes_from_run_to_run(const std::string& word) {
  const std::size_t hex = word.find("0x");
  const bool is_address = hex != std::string::npos &&
                          std::min(word.find_first_not_of(kHexDigits, hex + 2), word.size()) > hex + 10;
  return is_address || is_a_path(word);
}

// Text and numbers in turn, with text first and last. Codes count as text, and paths and addresses are
// wildcards in it.
std::vector<std::string> text_and_numbers(const std::string& error) {
  std::vector<std::string> words = split(error, ' ');
  std::ranges::replace_if(words, changes_from_run_to_run, "*");
  std::string line = join(words, " ");
  std::ranges::replace_if(line, [](char c) { return c < ' ' || c > '~'; }, '?');
  std::vector<std::string> parts(1);
  for (std::size_t at = 0; at < line.size();) {
    const std::size_t start = std::min(line.find_first_of(kDigits, at), line.size());
    const std::size_t end = end_of_number(line, start);
    const bool is_text = start == end || is_a_code(line.substr(0, start));
    const std::size_t sign = !is_text && start > at && line[start - 1] == '-' ? 1 : 0;
    parts.back() += line.substr(at, (is_text ? end : start - sign) - at);
    if (!is_text) parts.insert(parts.end(), {line.substr(start - sign, end - start + sign), ""});
    at = end;
  }
  return parts;
}

}  // namespace

Numbers numbers_in(const std::string& line) {
  const std::vector<std::string> parts = text_and_numbers(line);
  Numbers numbers;
  for (std::size_t n = 1; n < parts.size(); n += 2) numbers.insert(parts[n]);
  return numbers;
}

Numbers differing_numbers(const std::string& line, const std::string& other) {
  const std::vector<std::string> parts = text_and_numbers(line);
  const std::vector<std::string> others = text_and_numbers(other);
  Numbers numbers;
  for (std::size_t n = 0; n < parts.size() && parts.size() == others.size(); ++n) {
    if (parts[n] == others[n]) continue;
    if (n % 2 == 0) return {};
    numbers.insert(parts[n]);
  }
  return numbers;
}

std::string error_glob(const std::string& line, const Numbers& varying) {
  std::vector<std::string> parts = text_and_numbers(line);
  for (std::size_t n = 1; n < parts.size(); n += 2) {
    if (varying.contains(parts[n])) parts[n] = "*";
  }
  return join(parts, "");
}

}  // namespace lockstep
