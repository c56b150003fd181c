#include "formats/cases/case_file.hpp"

#include <algorithm>
#include <utility>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/arrays/npz.hpp"
#include "formats/cases/case_source.hpp"
#include "formats/cases/case_table.hpp"
#include "formats/cases/case_trial.hpp"
#include "program/scanner.hpp"
#include "program/text.hpp"
#include "program/verify.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kLongestExpression = 4096;
constexpr std::size_t kLongestProgram = 65536;
constexpr std::size_t kMostDeclaredInputs = 256;

std::string without_comments(const std::string& text) {
  std::string bare;
  for (const std::string& line : split(text, '\n')) bare += line.substr(0, line.find('#')) + '\n';
  return bare;
}

// Whether it has no declarations, names, options or subscripts.
bool has_only_calls(const std::string& text) {
  return without_comments(text).find_first_of(":=[") == std::string::npos;
}

// The program can be read only once the other inputs are known, so these are looked for ahead of it.
std::vector<std::string> declared_names(const std::string& text) {
  std::vector<std::string> names;
  for (const std::string& line : split(replace_all(without_comments(text), ";", "\n"), '\n')) {
    if (Scanner in(line); in.accept_keyword("input")) names.emplace_back(in.word());
  }
  if (names.size() > kMostDeclaredInputs)
    throw Error("expr declares more than {} inputs", kMostDeclaredInputs);
  return names;
}

Program program_over(const std::string& text, const std::vector<InputEntry>& entries) {
  std::vector<Input> inputs;
  for (const InputEntry& entry : entries) inputs.push_back(entry.input);
  return parse_program(text, std::move(inputs));
}

bool has_layout(const toml::table& root, const std::vector<InputEntry>& entries) {
  const auto has = [&](std::string_view key) { return TomlFile::find(root, key) != nullptr; };
  return has("outputs") || has("sampler") || has("keep_layout") ||
         std::ranges::any_of(entries, &InputEntry::has_layout);
}

TrialRead read_trial(ValueReader& reader, const toml::table& root) {
  const TomlFile& file = reader.file;
  const std::string& text = file.required_text(root, "expr");
  const toml::node& expr = file.required(root, "expr");
  const std::size_t longest = has_only_calls(text) ? kLongestExpression : kLongestProgram;
  if (text.size() > longest) throw file.error(expr, fmt::format("expr has more than {} characters", longest));
  std::vector<InputEntry> entries =
      read_undeclared_inputs(reader, root, file.at(expr, [&] { return declared_names(text); }));
  const auto parse = [&] { return file.at(expr, [&] { return program_over(text, entries); }); };
  if (has_only_calls(text) && !has_layout(root, entries)) {
    if (Program program = parse(); program.is_elementwise() || program.sole_statement() != nullptr)
      return flat_trial(file, expr, std::move(program), std::move(entries));
  }
  for (InputEntry& entry : entries) {
    if (entry.input.has_shape()) entry.input.rank = static_cast<unsigned>(entry.shape.size());
    file.at(*entry.table, [&] { verify(entry.input); });
  }
  Program program = parse();
  read_declared_inputs(reader, root, program, entries);
  return shaped_trial(file, root, std::move(program), std::move(entries));
}

std::size_t read_output_number(const TomlFile& file, const Program& program) {
  const toml::node* name = TomlFile::find(file.root(), "output");
  std::vector<std::string> names;
  for (const Output& output : program.outputs) names.push_back(output.name);
  if (name != nullptr) return file.choice(*name, "output", names);
  const toml::node* observed = TomlFile::find(file.root(), "observed");
  if (observed != nullptr && names.size() > 1)
    throw file.error(*observed,
                     fmt::format("say with 'output' which one was observed: {}", join(names, ", ")));
  return 0;
}

// Returns what their digits suggest.
Digits read_observed(const ValueReader& reader, const Broadcast& result, CaseFile& into) {
  const TomlFile& file = reader.file;
  const std::uint64_t count = element_count(result.shape());
  const std::string end =
      count == 0 ? "the output is empty" : fmt::format("the last element is {}", count - 1);
  const toml::node* at = TomlFile::find(file.root(), "at");
  if (at != nullptr) {
    into.at = file.natural(*at, "at");
    if (into.at >= count) throw file.error(*at, fmt::format("at is {}, but {}", into.at, end));
  }
  const toml::node* observed = TomlFile::find(file.root(), "observed");
  if (observed == nullptr) return {};
  TypedColumn column = reader.read(*observed, into.observed_type(), "");
  file.at(*observed,
          [&] { result.require_place_for(column, at == nullptr ? std::nullopt : std::optional(into.at)); });
  into.observed = std::move(column.values);
  if (into.observed.size() > count - into.at)
    throw file.error(*observed, fmt::format("observed runs to element {}, but {}",
                                            into.at + into.observed.size() - 1, end));
  return column.digits;
}

// A case file may come from a stranger, and what it names ends up in reports.
std::string read_npy_beside(const fs::path& case_file, const std::string& name) {
  const fs::path path = fs::path(name).lexically_normal();
  if (path.is_absolute() || *path.begin() == "..")
    throw Error("{} must be in the case file's folder, or below it", name);
  return read_npy_file(case_file.parent_path() / path);
}

}  // namespace

std::vector<std::string> trial_keys() { return {"expr", "inputs", "outputs", "sampler", "keep_layout"}; }

CaseFile read_case(const TomlFile& file, const toml::table& table) {
  ValueReader reader{file};
  return {.trial = read_trial(reader, table).trial};
}

std::string read_npy_file(const fs::path& path) {
  if (path.native().find('\0') != std::string::npos) throw Error("a file's name cannot hold U+0000");
  // Opening a pipe would wait for ever.
  if (std::error_code ignored; fs::is_other(path, ignored))
    throw Error("{} is a pipe or a device; save it to a file first", path.string());
  return read_file(path, lower_case(path.extension().string()) == ".npz" ? kLargestNpz : kLargestNpy);
}

CaseFile parse_case(std::string_view text, const CaseSource& source) {
  const TomlFile file(text, source.file, {"values", "observed", "start", "step"}, source.places);
  std::vector<std::string> keys = trial_keys();
  keys.insert(keys.end(), {"title", "source", "observed", "output", "at", "rounded"});
  file.allow_keys_in_any_case(file.root(), keys);
  CaseFile result{file.required_text(file.root(), "title"), file.optional_text(file.root(), "source")};
  ValueReader reader{file, source.read_npy, file.optional_truth(file.root(), "rounded")};
  TrialRead read = read_trial(reader, file.root());
  result.trial = std::move(read.trial);
  result.output = read_output_number(file, result.trial.program);
  read.digits.push_back(read_observed(reader, read.results[result.output], result));
  result.input_places = places_of(std::move(read.digits), source.places.empty());
  result.observed_places = std::move(result.input_places.back());
  result.input_places.pop_back();
  for (std::size_t n = 0; n < result.input_places.size() && result.is_huge(); ++n) {
    if (result.is_rounded(n) && result.trial.program.inputs[n].is_in_memory())
      throw file.error(file.required(file.root(), "inputs"),
                       "so long an array needs all digits; if it has them, say rounded = false");
  }
  return result;
}

CaseFile parse_case_file(std::string_view text, const std::string& file) {
  return parse_case(text, {file, [&](const std::string& name) { return read_npy_beside(file, name); }});
}

CaseFile load_case_file(const fs::path& path) {
  return parse_case_file(read_file(path, kLargestCaseFile), path);
}

}  // namespace lockstep
