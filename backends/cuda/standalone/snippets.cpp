#include "backends/cuda/standalone/snippets.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

using Lines = std::vector<std::string>;
using Names = std::vector<std::string>;

// The identifiers outside comments and string literals, which may hold a user's own words.
Names names_in(std::string_view code) {
  Names names(1);
  bool is_in_string = false;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char c = code[at];
    if (!is_in_string && (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_')) {
      names.back() += c;
      continue;
    }
    if (!names.back().empty()) names.emplace_back();
    if (c == '"') is_in_string = !is_in_string;
    if (c == '\\' && is_in_string) ++at;
    if (!is_in_string && code.substr(at).starts_with("//")) at = std::min(code.find('\n', at), code.size());
  }
  if (names.back().empty()) names.pop_back();
  return names;
}

Lines live_lines(std::string_view text, bool is_device_code) {
  std::set<std::string> defined;
  if (is_device_code) defined.insert("__CUDA_ARCH__");
  std::vector<std::optional<bool>> open;  // whether each enclosing condition holds, if that is known here
  Lines kept;
  for (const std::string& line : split(text, '\n')) {
    Names words = line.starts_with('#') ? names_in(line) : Names();
    words.resize(2);
    const std::string& directive = words[0];
    const std::string& name = words[1];
    if (directive.starts_with("if")) open.emplace_back();
    if ((directive == "ifdef" || directive == "ifndef") &&
        (name.starts_with("LS_") || name == "__CUDA_ARCH__"))
      open.back() = defined.contains(name) == (directive == "ifdef");
    const bool is_settled =
        (directive.starts_with("if") || directive == "else" || directive == "endif") && open.back();
    if (is_settled && directive == "else") open.back() = open.back() == false;
    if (directive == "endif") open.pop_back();
    if (is_settled || std::ranges::count(open, std::optional(false)) != 0) continue;
    if (directive == "define") defined.insert(name);
    kept.push_back(line);
  }
  return kept;
}

struct Snippet {
  Names names;  // none, if it is always kept
  Names needs;
  Lines lines;
  bool is_kept = false;

  // Without the comments at its end, which introduce the next file or group of snippets.
  [[nodiscard]] std::string text() const {
    Lines own = lines;
    while (!own.empty() && (own.back().empty() || own.back().starts_with("//"))) own.pop_back();
    own.erase(own.begin(), std::ranges::find_if_not(own, &std::string::empty));
    return own.empty() ? "" : join(own, "\n") + '\n';
  }
};

std::vector<Snippet> snippets_in(const Lines& lines) {
  std::vector<Snippet> snippets;
  for (const std::string& line : lines) {
    if (line == "// @always" || line.starts_with("// @snippet ")) {
      const Names words = split(line, ' ');
      const auto needs = std::ranges::find(words, "needs");
      snippets.push_back(
          {{words.begin() + 2, needs}, {needs == words.end() ? needs : needs + 1, words.end()}});
    } else if (!snippets.empty()) {
      snippets.back().lines.push_back(line);
    }
  }
  return snippets;
}

void keep(std::vector<Snippet>& snippets, const Names& wanted) {
  for (const std::string& name : std::set(wanted.begin(), wanted.end())) {
    for (Snippet& snippet : snippets) {
      if (snippet.is_kept || !any_glob_matches(snippet.names, name)) continue;
      snippet.is_kept = true;
      keep(snippets, snippet.needs);
    }
  }
}

// A blank line goes around each that takes several lines.
std::string text_of(const std::vector<Snippet>& snippets) {
  std::string text;
  for (bool was_long = false; const Snippet& snippet : snippets) {
    const std::string one = snippet.is_kept ? snippet.text() : "";
    if (one.empty()) continue;
    const bool is_long = std::ranges::count(one, '\n') > 1;
    if ((std::exchange(was_long, is_long) || is_long) && !text.empty()) text += '\n';
    text += one;
  }
  return text;
}

}  // namespace

std::string needed_part(std::string_view helpers, std::string_view user, bool is_device_code) {
  std::vector<Snippet> snippets = snippets_in(live_lines(helpers, is_device_code));
  keep(snippets, names_in(user));
  for (Snippet& snippet : snippets) {
    if (!snippet.names.empty()) continue;
    snippet.is_kept = true;
    keep(snippets, names_in(snippet.text()));
  }
  return text_of(snippets);
}

}  // namespace lockstep::cuda
