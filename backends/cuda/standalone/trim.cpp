#include "backends/cuda/standalone/trim.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

using Names = std::set<std::string, std::less<>>;
using Tokens = std::vector<std::string>;

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_name(std::string_view token) {
  return is_in_word(token[0]) && std::isdigit(static_cast<unsigned char>(token[0])) == 0;
}
bool is_blank(std::string_view token) { return token == " " || token == "\n" || token.starts_with("//"); }

int depth_change(std::string_view token) {
  return static_cast<int>(token == "(" || token == "{") - static_cast<int>(token == ")" || token == "}");
}

// Takes a word, a comment, a quoted text, ## or else one character from the start of `text`.
std::string_view take_token(std::string_view& text) {
  std::size_t end = text.starts_with("##") ? 2 : 1;
  if (text.starts_with("//")) {
    end = text.find('\n');
  } else if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
    ++end;
  } else if (is_in_word(text[0])) {
    end = static_cast<std::size_t>(std::ranges::find_if_not(text, is_in_word) - text.begin());
  }
  const std::string_view token = text.substr(0, end);
  text.remove_prefix(token.size());
  return token;
}

// Without spaces and comments.
Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  while (!text.empty()) {
    if (const std::string_view token = take_token(text); !is_blank(token)) tokens.emplace_back(token);
  }
  return tokens;
}

std::string without_settled_conditions(std::string_view text, bool is_device_code) {
  Names defined;
  if (is_device_code) defined.insert("__CUDA_ARCH__");
  std::vector<std::optional<bool>> open;  // whether each holds, if that is known
  std::string kept;
  for (const std::string& line : split(text, '\n')) {
    Tokens words = line.starts_with('#') ? tokens_of(line) : Tokens();
    words.resize(3);
    const std::string& verb = words[1];
    const std::string& name = words[2];
    if (verb.starts_with("if")) open.emplace_back();
    if ((verb == "ifdef" || verb == "ifndef") && (name.starts_with("LS_") || name == "__CUDA_ARCH__"))
      open.back() = defined.contains(name) == (verb == "ifdef");
    const bool is_settled = (verb.starts_with("if") || verb == "else" || verb == "endif") && open.back();
    if (std::optional<bool>* last = is_settled && verb == "else" ? &open.back() : nullptr)
      *last = *last == false;
    if (verb == "endif") open.pop_back();
    if (is_settled || std::ranges::count(open, std::optional(false)) != 0) continue;
    if (verb == "define") defined.insert(name);
    kept += line + '\n';
  }
  return kept;
}

// What a declaration declares; nothing, if that is not plain.
Names names_declared(const Tokens& tokens) {
  if (tokens[0] == "enum") return {tokens.begin(), tokens.end()};
  auto token = tokens.begin();
  if (*token == "template") token = std::ranges::find(tokens, ">");
  Tokens head;
  bool in_attribute = false;
  for (int depth = 0; token != tokens.end(); depth += depth_change(*token++)) {
    if (depth != 0) continue;
    if (token->find_first_of("({;=[") == 0 && !in_attribute) break;
    in_attribute = *token == "__attribute__" || *token == "alignas";
    if (is_name(*token) && !in_attribute) head.push_back(*token);
  }
  if (head.size() < 2 || head.back() == "operator") return {};
  return {head[0] == "struct" ? head[1] : head.back()};
}

struct Macro {
  Tokens parameters;
  std::string body;

  // Takes the bracketed arguments from the start of `rest`.
  std::string expand(std::string_view& rest) const {
    Tokens arguments(1);
    take_token(rest);
    for (int depth = 1; !rest.empty();) {
      const std::string_view token = take_token(rest);
      depth += depth_change(token);
      if (depth == 0) break;
      if (depth == 1 && token == ",") {
        arguments.emplace_back();
      } else if (!arguments.back().empty() || !is_blank(token)) {
        arguments.back() += token;
      }
    }
    arguments.resize(parameters.size());
    std::string text;
    for (std::string_view left = body; !left.empty();) {
      const std::string_view token = take_token(left);
      const auto n = static_cast<std::size_t>(std::ranges::find(parameters, token) - parameters.begin());
      if (token != "##") text += n < arguments.size() ? arguments[n] : token;
    }
    return text;
  }
};

// `definition` starts at the bracket after its name.
Macro macro_of(std::string_view definition) {
  const std::size_t end = definition.find(')');
  Macro macro{tokens_of(definition.substr(1, end - 1))};
  std::erase(macro.parameters, ",");
  std::vector<std::string> lines = split(definition.substr(end + 1), '\n');
  for (std::string& line : lines) {
    line.erase(line.find_last_not_of(" \\") + 1);
    line.erase(0, std::min<std::size_t>(line.find_first_not_of(' '), 2));
  }
  std::erase(lines, "");
  macro.body = join(lines, "\n");
  return macro;
}

// A declaration or a directive, after its comment.
struct Unit {
  std::string text;
  Names declares;
  Tokens tokens;
  bool is_kept = false;
};

std::string take_line(std::string_view& rest) {
  const std::string line(rest.substr(0, rest.find('\n')));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  return line + '\n';
}

std::string take_declaration(std::string_view& rest) {
  std::string text;
  for (int depth = 0; !rest.empty();) {
    const std::string_view token = take_token(rest);
    text += token;
    depth += depth_change(token);
    if (depth == 0 && (token == ";" || (token == "}" && rest.starts_with('\n')))) break;
  }
  return text + take_line(rest);
}

class Splitter {
 public:
  explicit Splitter(std::string_view text) { split_into_units(text); }

  std::vector<Unit> units;

 private:
  void split_into_units(std::string_view rest) {
    while (!rest.empty()) {
      std::string_view after = rest;
      const std::string_view first = take_token(after);
      if (first == " " || first == "\n") {
        if (first == "\n") comment_.clear();
        rest = after;
      } else if (first.starts_with("//")) {
        comment_ += take_line(rest);
      } else if (first == "#") {
        add_directive(rest);
      } else if (const auto macro = macros_.find(first); macro != macros_.end() && after.starts_with('(')) {
        std::string expansion = macro->second.expand(rest = after);
        if (rest.starts_with(';')) expansion += take_token(rest);
        split_into_units(expansion + '\n');
      } else {
        Unit& unit = add(take_declaration(rest));
        unit.declares = names_declared(unit.tokens);
      }
    }
  }

  void add_directive(std::string_view& rest) {
    std::string text = take_line(rest);
    while (text.ends_with("\\\n")) text += take_line(rest);
    Unit& unit = add(text);
    if (unit.tokens.size() < 3 || unit.tokens[1] != "define") return;
    const std::string& name = unit.tokens[2];
    unit.declares = {name};
    const std::size_t end = text.find(name, std::string_view("#define").size()) + name.size();
    if (text[end] == '(') macros_[name] = macro_of(text.substr(end));
  }

  Unit& add(const std::string& text) {
    return units.emplace_back(Unit{std::exchange(comment_, "") + text, {}, tokens_of(text)});
  }

  std::map<std::string, Macro, std::less<>> macros_;
  std::string comment_;
};

void keep_what_is_used(std::vector<Unit>& units, const Tokens& user) {
  Names used(user.begin(), user.end());
  const auto is_used = [&](const std::string& name) { return is_name(name) && used.contains(name); };
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (Unit& unit : units) {
      if (unit.is_kept || (!unit.declares.empty() && std::ranges::none_of(unit.declares, is_used))) continue;
      has_grown = unit.is_kept = true;
      used.insert(unit.tokens.begin(), unit.tokens.end());
    }
  }
}

}  // namespace

std::string needed_part(std::string_view helpers, std::string_view user, bool is_device_code) {
  std::vector<Unit> units = Splitter(without_settled_conditions(helpers, is_device_code)).units;
  keep_what_is_used(units, tokens_of(user));
  std::vector<std::string> kept;
  for (const Unit& unit : units) {
    if (unit.text.starts_with("#endif") && !kept.empty() && kept.back().starts_with("#if")) {
      kept.pop_back();
    } else if (unit.is_kept) {
      kept.push_back(unit.text);
    }
  }
  // A blank line goes around whatever takes several.
  std::string text;
  for (bool was_long = false; const std::string& one : kept) {
    const bool is_long = std::ranges::count(one, '\n') > 1;
    if ((std::exchange(was_long, is_long) || is_long) && !text.empty()) text += '\n';
    text += one;
  }
  return text;
}

}  // namespace lockstep::cuda
