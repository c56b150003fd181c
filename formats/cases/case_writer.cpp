// Writes whole case files.
#include <algorithm>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/cases/case_keys.hpp"
#include "formats/cases/case_layout.hpp"
#include "formats/cases/case_values.hpp"
#include "formats/toml/toml_text.hpp"
#include "oracles/values/value_text.hpp"
#include "program/text.hpp"
#include "program/verify.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kMostValuesInFile = 256;
constexpr std::size_t kLineWidth = 100;

// In a file whose decimals are rounded, an exact float is given by its bits.
std::vector<std::string> rounded_values(Type type, const Column& column, const Places& places) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < column.size(); ++i) {
    const Place place = place_at(places, i);
    const std::string text = place == kExact ? to_hex(type, column[i]) : to_decimal(type, column[i], place);
    values.push_back(place == kExact || place == kEitherZero ? toml_string(text) : text);
  }
  return values;
}

std::string on_short_lines(const std::vector<std::string>& values) {
  if (std::string line = fmt::format("[{}]", join(values, ", ")); line.size() <= kLineWidth / 2) return line;
  std::vector<std::string> lines{" "};
  for (const std::string& value : values) {
    if (lines.back().size() + value.size() > kLineWidth) lines.emplace_back(" ");
    lines.back() += fmt::format(" {},", value);
  }
  return fmt::format("[\n{}\n]", join(lines, "\n"));
}

// A program has no quotes or backslashes.
std::string expr_value(const std::string& text) {
  return text.find('\n') == std::string::npos ? toml_string(text) : fmt::format("\"\"\"\n{}\n\"\"\"", text);
}

CaseFiles files_in(CaseStyle style, const CaseFile& file, const std::string& stem,
                   std::optional<bool> is_rounded) {
  const Program& program = file.trial.program;
  CaseFiles files;
  const ListWriter list = [&](const Input& input, const Column& column, const Places& places) {
    if (column.size() <= kMostValuesInFile || !places.empty()) {
      return on_short_lines(is_rounded.value_or(false) && is_float(input.type)
                                ? rounded_values(input.type, column, places)
                                : toml_values(input.type, column));
    }
    files.arrays.emplace_back(fmt::format("{}.{}.npy", stem, input.name), npy_bytes(input.type, column));
    return toml_string(files.arrays.back().first);
  };
  const TrialKeys keys = keys_of(file, style, list);
  std::string& text = files.text;
  text =
      fmt::format("title = {}\n",
                  toml_string(trimmed(file.title).empty() ? replace_all(keys.expr, "\n", "; ") : file.title));
  if (!file.source.empty()) text += fmt::format("source = {}\n", toml_string(file.source));
  text += fmt::format("expr = {}\n", expr_value(keys.expr));
  if (program.outputs.size() > 1)
    text += fmt::format("output = {}\n", toml_string(program.outputs.at(file.output).name));
  const bool is_taken = std::ranges::count(program.inputs, kOutputName, &Input::name) != 0;
  if (!file.observed.empty())
    text += fmt::format("observed = {}\n", list({is_taken ? "out-observed" : "out", file.observed_type()},
                                                file.observed, file.observed_places));
  if (file.at != 0) text += fmt::format("at = {}\n", file.at);
  if (is_rounded) text += fmt::format("rounded = {}\n", *is_rounded);
  if (keys.keep_layout) text += fmt::format("keep_layout = {}\n", *keys.keep_layout);
  for (const auto& [name, entries] : keys.tables)
    text += fmt::format("\n[{}]\n{}\n", name, join(entries, "\n"));
  return files;
}

// Throws an Error unless they read back as the same trial.
CaseFiles checked_files_in(CaseStyle style, const CaseFile& file, const std::string& stem) {
  const bool is_rounded = file.has_rounded_values();
  // Exact values can look rounded. A huge array that does would be refused.
  const bool must_say = is_rounded || (file.is_huge() && style != CaseStyle::Flat);
  CaseFiles files = files_in(style, file, stem, must_say ? std::optional(is_rounded) : std::nullopt);
  const CaseFile back = files.read_back();
  if (!is_same_trial(back.trial, file.trial))
    throw Error("the trial would not read back from a case file as it is");
  if (!is_rounded && back.has_rounded_values()) return files_in(style, file, stem, false);
  return files;
}

}  // namespace

CaseFiles case_files(const CaseFile& file, const std::string& stem) {
  verify(file.trial, !file.is_huge());
  for (const CaseStyle style : {CaseStyle::Flat, CaseStyle::Shaped}) {
    try {
      return checked_files_in(style, file, stem);
    } catch (const Error&) {
      continue;  // a longer style may say it
    }
  }
  return checked_files_in(CaseStyle::Declared, file, stem);
}

CaseFile CaseFiles::read_back() const {
  const auto read_npy = [&](const std::string& name) {
    return std::ranges::find(arrays, name, [](const auto& array) { return array.first; })->second;
  };
  return parse_case(text, {"the case as a file", read_npy});
}

std::vector<fs::path> write_case_file(const fs::path& path, const CaseFile& file) {
  const CaseFiles files = case_files(file, plain_name(path.stem()));
  std::vector<fs::path> paths{path};
  for (const auto& [name, bytes] : files.arrays)
    write_file(paths.emplace_back(path.parent_path() / name), bytes);
  write_file(path, files.text);
  return paths;
}

}  // namespace lockstep
