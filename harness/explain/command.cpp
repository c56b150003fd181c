#include "harness/explain/command.hpp"

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/trial/counterexample.hpp"
#include "formats/cases/case_file.hpp"
#include "harness/cli/console.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "oracles/causes/explain.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"
#include "program/statement.hpp"
#include "program/text.hpp"
#include "reports/json.hpp"

namespace lockstep {
namespace {

struct ExplainOptions {
  std::vector<std::string> words;
  CaseWords typed;
  std::string dialect = "cuda";
  bool json = false;
};

CaseFile case_from(const ExplainOptions& options) {
  const std::vector<std::string>& words = options.words;
  if (words.empty()) throw Error("explain needs a case file, or an expression and its inputs; see --help");
  if (words.size() == 1) {
    if (!options.typed.observed.empty() || !options.typed.at.empty() || !options.typed.rounded.empty())
      throw Error(
          "--observed, --at and --rounded go with an expression and its inputs; a case file has its own");
    return load_case_file(words[0]);
  }
  if (words[0].ends_with(".toml")) throw Error("explain takes one case file at a time");
  CaseWords typed = options.typed;
  typed.expr = words[0];
  typed.inputs.assign(words.begin() + 1, words.end());
  CaseFile file = parse_case_words(typed);
  file.title.clear();
  return file;
}

std::string value_text(const CaseFile& file, std::size_t n, std::uint64_t element, unsigned component) {
  const Input& input = file.trial.program.inputs[n];
  const Bits bits = input_value(input, file.trial.inputs[n], element, component);
  // No bits stand beside an input to show it.
  const bool hides_sign =
      is_float(input.type) && is_nan(input.type, bits) && (bits & format_of(input.type).sign) != 0;
  const Place place = file.place_of(n, (element * input.components) + component);
  return (hides_sign ? "-" : "") + to_decimal(input.type, bits, place == kEitherZero ? kExact : place);
}

// Lanes are put back into one word, and other components are listed.
std::string input_text(const CaseFile& file, std::size_t n, std::uint64_t element) {
  const Input& input = file.trial.program.inputs[n];
  if (input.components == 1) return value_text(file, n, element, 0);
  Bits word = 0;
  std::vector<std::string> parts;
  const bool are_lanes = is_integer(input.type) && !is_signed_integer(input.type) && input.components != 3 &&
                         input.element_size() <= sizeof word;
  for (unsigned c = 0; c < input.components; ++c) {
    if (are_lanes) word |= input_value(input, file.trial.inputs[n], element, c) << (c * width_of(input.type));
    parts.push_back(value_text(file, n, element, c));
  }
  return are_lanes ? to_hex(unsigned_type(input.components * size_of(input.type)), word)
                   : fmt::format("({})", join(parts, ", "));
}

// The inputs that have one element for each of the output's. A reduction, a scatter or a chain of statements
// has none.
std::vector<std::size_t> inputs_beside(const CaseFile& file) {
  const Trial& trial = file.trial;
  const Program& program = trial.program;
  const Statement* statement = program.sole_statement();
  if (!program.is_elementwise() &&
      (statement == nullptr || statement->is(kinds::reduce) || statement->kind().result_aliases_first))
    return {};
  const std::vector<std::size_t> read =
      values_read_by(statement == nullptr ? std::span(program.outputs[file.output].components)
                                          : statement->element_operands());
  std::vector<std::size_t> beside;
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    const bool has_its_shape =
        !program.is_table(n) && trial.input_views[n].shape == trial.output_views[file.output].shape;
    if (program.inputs[n].has_shape() && (has_its_shape || std::ranges::count(read, n) != 0))
      beside.push_back(n);
  }
  return beside;
}

// Where one of those inputs keeps its element for the output's value with that number.
std::uint64_t element_beside(const CaseFile& file, std::size_t n, std::uint64_t number) {
  const Trial& trial = file.trial;
  const std::uint64_t element = number / trial.program.outputs[file.output].components.size();
  if (!file.is_huge() || !trial.program.inputs[n].is_in_memory())
    return dense_view(trial.input_views[n].shape)
        .broadcast_to(trial.output_views[file.output].shape)
        .place(element);
  const std::uint64_t period = trial.inputs[n].size() - 1;
  return element + 1 == trial.count() ? period : element % period;
}

ExplainedCase explained(const CaseFile& file, const Dialect& dialect) {
  const Program& program = file.trial.program;
  const Output& output = program.outputs[file.output];
  const Type type = output.type();
  Explanation found = explain(file, dialect);
  ExplainedCase shown{.title = file.title,
                      .expression = replace_all(body_text(program), "\n", "; "),
                      .type = name_of(type),
                      .dialect = dialect.name,
                      .results = file.trial.output_views[file.output].count() * output.components.size(),
                      .at = file.at,
                      .diagnosis = std::move(found.diagnosis),
                      .why_unjudged = found.why_unjudged,
                      .rounded = file.rounded_inputs(),
                      .note = found.note};
  if (!file.observed_places.empty()) shown.rounded.push_back(output.name);
  if (program.outputs.size() > 1) shown.expression = fmt::format("{} of: {}", output.name, shown.expression);

  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    if (!program.inputs[n].has_shape())
      shown.constants.push_back(program.inputs[n].name + " = " + input_text(file, n, 0));
  }
  const std::vector<std::size_t> beside = inputs_beside(file);
  for (const std::size_t n : beside) shown.input_names.push_back(program.inputs[n].name);
  for (std::size_t i = 0; i < found.expected.size(); ++i) {
    ExplainedValue& value =
        shown.values.emplace_back(ExplainedValue{.expected = show("", type, found.expected[i])});
    for (const std::size_t n : beside)
      value.inputs.push_back(input_text(file, n, element_beside(file, n, file.at + i)));
    if (file.observed.empty()) continue;
    value.observed = show("", type, file.observed[i]);
    if (const Place place = place_at(file.observed_places, i); place != kExact) {
      value.observed->hex.clear();
      if (place != kEitherZero) value.observed->decimal = to_decimal(type, file.observed[i], place);
    }
    value.standing =
        std::array{"right", "allowed", "wrong", "unjudged"}.at(static_cast<std::size_t>(found.standings[i]));
  }
  return shown;
}

}  // namespace

Action declare_explain(Declarer& add) {
  const auto options = std::make_shared<ExplainOptions>();
  add.words("CASE", "A case file; or an expression, and then each input as NAME:TYPE=VALUES", options->words);
  add.value("--observed", "VALUES", "The results that were seen, for an expression",
            [options](const std::string& text) { options->typed.observed = text; });
  add.value("--at", "N", "The element at which those start. Default: 0",
            [options](const std::string& text) { options->typed.at = text; });
  add.value("--rounded", "true|false",
            "Whether every decimal is rounded to its last digit, or none. Default: by its looks",
            [options](const std::string& text) { options->typed.rounded = text; });
  add.value("--dialect", "FILE",
            "What the backend leaves undefined; a shipped one's name will do. Default: cuda",
            [options](const std::string& text) { options->dialect = text; });
  add.flag("--json", "Print one JSON object", options->json);
  add.examples(
      "Examples:\n  lockstep explain report.toml\n  lockstep explain 'div_floor(a, b)' a:i32=7,-7 b:i32=2,2 "
      "--observed 3,-3");
  return [options] {
    const CaseFile file = case_from(*options);
    const ExplainedCase shown = explained(file, load_dialect(chosen_file("dialects", options->dialect)));
    return print(options->json ? to_json(shown) : explanation_text(shown));
  };
}

}  // namespace lockstep
