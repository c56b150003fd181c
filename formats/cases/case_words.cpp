// A command line is turned into a case file with a line for each word, so that both obey the same rules.
#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/cases/case_inputs.hpp"
#include "formats/cases/case_source.hpp"
#include "formats/toml/toml_text.hpp"

namespace lockstep {
namespace {

// A doubled colon is part of a name, as in std::uint8_t.
std::vector<std::string> parts_of(std::string_view head) {
  std::vector<std::string> parts = split(replace_all(std::string(head), "::", "."), ':');
  for (std::string& part : parts) part = std::string(trimmed(part));
  return parts;
}

// The key that an option gives a value to.
std::optional<std::string> key_for(const std::string& option) {
  if (std::ranges::count(form_names(), option) != 0) return "form";
  if (std::ranges::count(route_names(), option) != 0) return "route";
  if (option.ends_with("x2") || option.ends_with("x4")) return "lanes";
  return std::nullopt;
}

std::string index_entries(std::string_view values) {
  const std::vector<std::string> numbers = split(values, ',');
  const std::string_view count = trimmed(numbers.back());
  if ((numbers.size() != 1 && numbers.size() != 3) || !is_made_of(count, kDigits))
    throw Error("an index takes START,STEP,COUNT, or COUNT alone");
  return (numbers.size() == 1
              ? ""
              : fmt::format("start = {}, step = {}, ", toml_string(numbers[0]), toml_string(numbers[1]))) +
         fmt::format("count = {}", count);
}

std::string input_line(std::string_view word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos) throw Error("an input is written NAME:TYPE=VALUES, as in a:i32=1,2");
  const std::vector<std::string> parts = parts_of(word.substr(0, equals));
  std::string entries;
  std::vector<std::string> keys;
  bool is_index = false;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const std::string option = lower_case(parts[i]);
    const std::string key = key_for(option).value_or("type");
    if (key == "type" && i > 1) {
      throw Error("unknown option '{}'; after the type comes a form, a route, or lanes such as u8x4",
                  shortened(parts[i]));
    }
    if (std::ranges::count(keys, key) != 0)
      throw Error("'{}' is a second choice of {}", shortened(option), key);
    keys.push_back(key);
    entries += fmt::format("{} = {}, ", key, toml_string(parts[i]));
    is_index = is_index || option == name_of(Form::Index);
  }
  const std::string_view values = word.substr(equals + 1);
  return fmt::format("inputs.{} = {{ {}{} }}", toml_string(parts[0]), entries,
                     is_index ? index_entries(values) : "values = " + toml_string(values));
}

std::string name_in(std::string_view word) { return parts_of(word.substr(0, word.find('=')))[0]; }

}  // namespace

CaseFile parse_case_words(const CaseWords& words, const NpyReader& read_npy) {
  if (trimmed(words.expr).empty()) throw Error("the expression is empty");
  if (words.inputs.empty()) throw Error("the expression needs inputs, such as a:i32=1,2");
  CaseSource source{.file = "the command line", .read_npy = read_npy};
  std::string text;
  const auto add = [&](const std::string& place, const std::string& line) {
    source.places.push_back(place);
    text += line + '\n';
  };
  const auto place_of = [](std::string_view word) {
    return replace_all(printable(fmt::format("'{}'", shortened(word))), "\n", " ");
  };
  add(source.file, "title = " + toml_string(words.expr));
  add(place_of(words.expr), "expr = " + toml_string(words.expr));
  if (!words.observed.empty()) add("--observed", "observed = " + toml_string(words.observed));
  if (!words.at.empty()) {
    if (!is_made_of(words.at, kDigits)) throw Error("--at: {} is no element's number", place_of(words.at));
    add("--at", "at = " + words.at);
  }
  if (!words.rounded.empty()) {
    if (words.rounded != "true" && words.rounded != "false")
      throw Error("--rounded: {} is neither true nor false", place_of(words.rounded));
    add("--rounded", "rounded = " + words.rounded);
  }
  std::vector<std::string> names;
  for (const std::string& word : words.inputs) {
    try {
      names.push_back(name_in(word));
      if (std::ranges::count(names, names.back()) > 1) throw Error("an earlier input has the same name");
      add(place_of(word), input_line(word));
    } catch (const Error& cause) {
      throw Error("{}: {}", place_of(word), replace_all(printable(cause.what()), "\n", " "));
    }
  }
  return parse_case(text, source);
}

CaseFile parse_case_words(const CaseWords& words) { return parse_case_words(words, read_npy_file); }

}  // namespace lockstep
