#include "backends/adapters/command.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace lockstep::adapters {
namespace {

std::vector<std::string> words_of(const std::string& line, std::string_view option) {
  std::vector<std::string> words;
  bool between = true;
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
      between = true;
      continue;
    }
    if (std::exchange(between, false)) words.emplace_back();
    const char next = i + 1 < line.size() ? line[i + 1] : '\0';
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else if (c == '\\' && next != 0 && (quote == 0 || (quote == '"' && (next == '"' || next == '\\')))) {
      words.back() += line[++i];
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw Error("the command of {} has a {} that is never closed: {}", option, quote, line);
  if (words.empty()) throw Error("{} needs a value", option);
  return words;
}

fs::path shipped_program(const std::string& name, Role role) {
  if (name != "haskell") {
    return installation_root() / "share/lockstep/python" / (role == Role::Binding ? "bindings" : "adapters") /
           ("for_" + replace_all(name, "-", "_") + ".py");
  }
  return installation_root() / "libexec/lockstep/lockstep-binding-haskell";
}

// A path with spaces needs no quotes of its own.
std::vector<std::string> given_words(const std::string& given, Role role) {
  if (is_shipped({.given = given, .role = role})) return {shipped_program(given, role)};
  if (std::error_code ignored; fs::is_regular_file(given, ignored)) return {given};
  return words_of(given, role == Role::Binding ? "--binding" : "--backend");
}

// A bare word that names a folder is as likely a module or a mode.
std::string absolute_if_a_path(const std::string& word) {
  std::error_code ignored;
  const bool is_path =
      word.find('/') == std::string::npos ? fs::is_regular_file(word, ignored) : fs::exists(word, ignored);
  if (is_path) return fs::absolute(word.starts_with("./") ? word.substr(2) : word);
  const std::size_t sign = word.find('=');
  return sign == std::string::npos ? word
                                   : word.substr(0, sign + 1) + absolute_if_a_path(word.substr(sign + 1));
}

}  // namespace

std::vector<std::string> shipped_names(Role role) {
  if (role == Role::Binding) return {"cuda-python", "cupy", "haskell"};
  return {"numpy", "cupy", "torch", "torch-compile", "triton", "jax", "numba"};
}

Command command_for(const std::string& given, const std::string& python, Role role) {
  std::vector<std::string> words = given_words(given, role);
  if (words[0].ends_with(".py")) words.insert(words.begin(), python.empty() ? "python3" : python);
  return {.given = given, .words = words, .role = role};
}

bool is_shipped(const Command& command) {
  return std::ranges::count(shipped_names(command.role), command.given) != 0;
}

std::string python_of(const Command& command) {
  return given_words(command.given, command.role)[0].ends_with(".py") ? command.words[0] : "";
}

std::string with_absolute_paths(const Command& command) {
  if (is_shipped(command)) return command.given;
  std::vector<std::string> words = given_words(command.given, command.role);
  // The PATH chooses a program that has a bare name, whatever files are here.
  const bool keeps_first = !words[0].ends_with(".py") && words[0].find('/') == std::string::npos;
  std::transform(words.begin() + (keeps_first ? 1 : 0), words.end(), words.begin() + (keeps_first ? 1 : 0),
                 absolute_if_a_path);
  if (std::error_code ignored; words.size() == 1 && fs::is_regular_file(words[0], ignored)) return words[0];
  std::ranges::transform(words, words.begin(), shell_word);
  return join(words, " ");
}

}  // namespace lockstep::adapters
