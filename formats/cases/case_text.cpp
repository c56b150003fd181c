#include "formats/cases/case_text.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "formats/cases/case_keys.hpp"
#include "formats/cases/case_layout.hpp"
#include "formats/cases/case_table.hpp"
#include "formats/cases/case_values.hpp"
#include "formats/toml/toml_text.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kMostValues = 16;

// The operands of its sole statement, or else its output.
const std::vector<Expr>& trees_of(const Program& program) {
  const Statement* statement = program.sole_statement();
  return statement != nullptr ? statement->operands : program.outputs[0].components;
}

// Whether it is one expression or one statement over plain, dense arrays.
bool is_simple(const Trial& trial) {
  const Program& program = trial.program;
  const Output& output = program.outputs[0];
  if (program.outputs.size() != 1 || output.components.size() != 1 || output.route != Route::Global ||
      program.packed || !trial.is_dense() ||
      (!program.is_elementwise() && program.sole_statement() == nullptr))
    return false;
  return std::ranges::all_of(values_read_by(trees_of(program)), [&](std::size_t n) {
    const Input& input = program.inputs[n];
    const bool is_stretched =
        program.is_elementwise() && input.has_shape() && trial.input_views[n].shape != trial.shape();
    return input.components == 1 && input.route < Route::Texture && input.form != Form::Generated &&
           !is_stretched;
  });
}

void renumber(Expr& expr, const std::vector<std::size_t>& used) {
  if (expr.operation == nullptr)
    expr.source = static_cast<std::size_t>(std::ranges::find(used, expr.source) - used.begin());
  for (Expr& operand : expr.operands) renumber(operand, used);
}

// With only the inputs that it reads, named a, b and c, so that one failure has one text wherever it was
// found.
Trial simplified(const Trial& trial) {
  std::vector<Expr> trees = trees_of(trial.program);
  const std::vector<std::size_t> used = values_read_by(trees);
  Trial simple;
  for (const std::size_t n : used) {
    Input input = trial.program.inputs[n];
    Shape shape = trial.input_views[n].shape;
    if (trial.program.is_elementwise() && input.has_shape()) shape = {element_count(shape)};
    input.name = name_of_input(simple.inputs.size());
    input.rank = static_cast<unsigned>(at_least_1d(shape).size());
    input.strided = false;
    input.texture = {};
    simple.program.add(std::move(input));
    simple.input_views.push_back(dense_view(shape, simple.inputs.size()));
    simple.inputs.push_back(trial.inputs[n]);
  }
  for (Expr& tree : trees) renumber(tree, used);
  if (const Statement* statement = trial.program.sole_statement())
    trees = {simple.program.apply(*statement->operation, trees, statement->options)};
  simple.program.add_output(std::string(kOutputName), std::move(trees));
  simple.place_outputs();
  mark_strided(simple);
  return simple;
}

std::string text_in(CaseStyle style, const CaseFile& file) {
  const TrialKeys keys =
      keys_of(file, style, [](const Input& input, const Column& column, const Places& /*places*/) {
        return fmt::format("[{}]", join(toml_values(input.type, column), ", "));
      });
  std::string text = "{ expr = " + toml_string(replace_all(keys.expr, "\n", "; "));
  if (keys.keep_layout) text += fmt::format(", keep_layout = {}", *keys.keep_layout);
  for (const auto& [name, entries] : keys.tables)
    text += fmt::format(", {} = {{ {} }}", name, join(entries, ", "));
  return text + " }";
}

}  // namespace

std::string case_text(const Trial& trial) {
  const auto is_long = [](const Column& column) { return column.size() > kMostValues; };
  const CaseFile file{.trial = is_simple(trial) ? simplified(trial) : trial};
  if (std::ranges::any_of(file.trial.inputs, is_long)) return "";
  for (const CaseStyle style : {CaseStyle::Flat, CaseStyle::Shaped}) {
    try {
      if (std::string text = text_in(style, file); is_same_trial(parse_case_text(text).trial, file.trial))
        return text;
    } catch (const Error&) {
      continue;  // a longer style may say it
    }
  }
  return text_in(CaseStyle::Declared, file);
}

CaseFile parse_case_text(const std::string& text) {
  const TomlFile file("trial = " + text, "a report's trial");
  return read_case(file, file.table(file.required(file.root(), "trial"), "it"));
}

}  // namespace lockstep
