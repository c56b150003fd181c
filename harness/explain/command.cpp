#include "harness/explain/command.hpp"

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "engine/trial/witness.hpp"
#include "formats/cases/case_file.hpp"
#include "harness/cli/console.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "oracles/causes/explain.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"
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

// With its lanes put back.
std::string input_text(const CaseFile& file, std::size_t n, std::uint64_t element) {
  const Input& input = file.program.inputs[n];
  Bits whole = 0;
  for (unsigned c = 0; c < input.components; ++c)
    whole |= input_value(input, file.inputs[n], element, c) << (c * width_of(input.type));
  if (input.components != 1) return to_hex(unsigned_type(input.components * size_of(input.type)), whole);
  // No bits stand beside an input to show it.
  const bool hides_sign =
      is_float(input.type) && is_nan(input.type, whole) && (whole & format_of(input.type).sign) != 0;
  const Place place = file.place_of(n, element);
  return (hides_sign ? "-" : "") + to_decimal(input.type, whole, place == kEitherZero ? kExact : place);
}

ExplainedCase explained(const CaseFile& file, const Dialect& dialect) {
  const Program& program = file.program;
  const Type type = program.outputs[0].type();
  Explanation found = explain(file, dialect);
  ExplainedCase shown{.title = file.title,
                      .expression = to_text(program.outputs[0].components[0], program),
                      .type = name_of(type),
                      .dialect = dialect.name,
                      .results = element_count(result_shape(program, {file.count}, file.table)),
                      .at = file.at,
                      .diagnosis = std::move(found.diagnosis),
                      .why_unjudged = found.why_unjudged,
                      .rounded = file.rounded_inputs(),
                      .note = found.note};
  if (!file.observed_places.empty()) shown.rounded.push_back(program.outputs[0].name);

  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    if (program.inputs[n].form == Form::Scalar || program.inputs[n].form == Form::Literal)
      shown.constants.push_back(program.inputs[n].name + " = " + input_text(file, n, 0));
  }
  // No one element lies behind the result of a reduction or a scatter.
  std::vector<std::size_t> beside;
  for (std::size_t n = 0;
       n < program.inputs.size() && !has_root(program, {Signature::Reduction, Signature::Scatter}); ++n) {
    if (program.inputs[n].form != Form::Array && program.inputs[n].form != Form::Index) continue;
    beside.push_back(n);
    shown.input_names.push_back(program.inputs[n].name);
  }
  for (std::size_t i = 0; i < found.expected.size(); ++i) {
    ExplainedValue& value =
        shown.values.emplace_back(ExplainedValue{.expected = show("", type, found.expected[i])});
    for (const std::size_t n : beside) value.inputs.push_back(input_text(file, n, file.at + i));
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
