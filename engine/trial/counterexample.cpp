#include "engine/trial/counterexample.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/values/value_text.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

// Of the elements behind a statement's result, the last are shown.
constexpr std::size_t kElementsShown = 4;

std::string component_name(const std::string& name, std::size_t components, unsigned component) {
  return components == 1 ? name : fmt::format("{}[{}]", name, component);
}

// Width first, as for pictures.
std::string size_text(const Shape& shape) {
  return fmt::format("{}", fmt::join(shape.rbegin(), shape.rend(), "x"));
}

std::string sampler_text(const Sampler& sampler, std::size_t dimensions) {
  std::vector<std::string> modes;
  for (std::size_t axis = 0; axis < dimensions; ++axis) modes.push_back(name_of(sampler.address.at(axis)));
  return fmt::format("{}{}{}{}{}", join(modes, "/"), sampler.filters ? ", filtered" : "",
                     sampler.filters_levels ? ", between levels" : "",
                     sampler.normalized_coordinates ? ", normalized coordinates" : "",
                     sampler.srgb ? ", sRGB" : "");
}

// Empty for a dense view at the start of its buffer.
std::string layout_text(const TensorView& view) {
  std::vector<std::string> parts;
  if (view.offset != 0) parts.push_back(fmt::format("offset {}", view.offset));
  if (!view.is_dense())
    parts.push_back(
        fmt::format("stride{} {}", view.strides.size() == 1 ? "" : "s", fmt::join(view.strides, " and ")));
  return join(parts, ", ");
}

// What the text of a program with statements leaves out.
std::string setting_of(const Trial& trial) {
  if (trial.is_by_element()) return "";
  const Program& program = trial.program;
  const bool is_one_statement = program.sole_statement() != nullptr;
  std::string text = is_one_statement ? fmt::format(", of {} elements", size_text(trial.shape())) : "";
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    const Input& input = program.inputs[n];
    const Shape& shape = trial.input_views[n].shape;
    if (!input.has_shape() || (is_one_statement && !program.is_table(n))) continue;
    text += fmt::format("; {} is {} of {}", input.name,
                        is_one_statement ? size_text(shape) : shape_text(shape), name_of(input.type));
    if (const std::string way = way_of(trial, n); !way.empty()) text += ", " + way;
    if (input.route == Route::Texture && program.is_table(n))
      text += ", " + sampler_text(trial.texture.sampler, shape.size());
  }
  return text;
}

void show_input(const Trial& trial, std::size_t n, std::uint64_t element, const std::string& name,
                std::vector<ShownValue>& shown) {
  const Input& input = trial.program.inputs[n];
  for (unsigned c = 0; c < input.components; ++c) {
    shown.push_back(show(component_name(name, input.components, c), input.type,
                         input_value(input, trial.inputs[n], element, c)));
    shown.back().note = way_of(trial, n);
  }
}

// Some elements of each input. A texture's are left out, since they are all behind any sample.
std::vector<ShownValue> show_elements(const Trial& trial, const std::vector<Elements>& elements) {
  std::vector<ShownValue> shown;
  for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
    const Input& input = trial.program.inputs[n];
    if (!input.has_shape()) show_input(trial, n, 0, input.name, shown);
    if (!input.has_shape() || (trial.program.is_table(n) && input.route >= Route::Texture)) continue;
    for (const std::uint64_t element :
         std::span(elements[n]).last(std::min(elements[n].size(), kElementsShown)))
      show_input(trial, n, element, fmt::format("{}[{}]", input.name, element), shown);
  }
  return shown;
}

std::vector<ShownValue> show_behind(const Trial& trial, std::size_t output, std::uint64_t result) {
  std::vector<Elements> behind = elements_behind(trial, output, result);
  for (std::size_t n = 0; n < behind.size() && trial.program.sole_statement() != nullptr; ++n) {
    if (trial.program.is_table(n) || !trial.program.inputs[n].has_shape()) continue;
    // A place that nothing updates was spoiled by the update of another.
    if (behind[n].empty()) behind[n] = run_of(0, trial.input_views[n].count());
    // Where each element has a result of its own, that one is shown last.
    if (trial.input_views[n].shape == trial.output_views[0].shape && !trial.program.written_input_behind(0) &&
        std::ranges::count(behind[n], result) != 0)
      std::erase_if(behind[n], [&](std::uint64_t element) { return element > result; });
  }
  return show_elements(trial, behind);
}

// "give or take 2 ULP"; empty if only the right value will do.
std::string accepted_text(const Accepted& accepted, std::uint64_t at) {
  if (const ValueRange hull = accepted.hull_at(at);
      (accepted.marks[at / accepted.components] & mark::kReasons) != 0 && !hull.is_single())
    return fmt::format("or another from {} to {}", to_decimal(hull.type, hull.low()),
                       to_decimal(hull.type, hull.high()));
  if (accepted.tolerances.empty()) return "";
  const Tolerance& tolerance = accepted.tolerances[at];
  return tolerance.distance > 0 ? fmt::format("give or take {:.3g}", tolerance.distance)
                                : fmt::format("give or take {} ULP", tolerance.ulp);
}

}  // namespace

std::string way_of(const Trial& trial, std::size_t n) {
  const Input& input = trial.program.inputs[n];
  if (input.form == Form::Index) {
    return fmt::format("index from {} by {}", to_decimal(input.type, input.value),
                       to_signed(input.type, input.step));
  }
  if (!input.is_in_memory()) return name_of(input.form);
  if (input.route == Route::Texture || input.route == Route::Surface) {
    return fmt::format("{} {}{}", name_of(input.texture.memory), name_of(input.route),
                       input.texture.normalized ? ", normalized" : "");
  }
  const TensorView& view = trial.input_views[n];
  const auto first = static_cast<std::size_t>(
      std::ranges::find(trial.input_views, view.buffer, &TensorView::buffer) - trial.input_views.begin());
  std::vector<std::string> parts{
      input.route == Route::Global ? "" : name_of(input.route),
      trial.program.is_elementwise() && trial.lies_in_output(n) ? "in place" : "",
      first == n ? "" : "in the buffer of " + trial.program.inputs[first].name,
      trial.keeps_layout || !trial.program.is_elementwise() ? layout_text(view) : ""};
  std::erase(parts, "");
  return join(parts, ", ");
}

ShownValue show(std::string name, Type type, Bits bits) {
  // A bool that is neither 0 nor 1 must not be shown as if it were.
  const Type shown_as = bits > mask_of(type) ? unsigned_type(size_of(type)) : type;
  return {std::move(name), name_of(type), to_decimal(shown_as, bits), to_hex(shown_as, bits)};
}

std::vector<ShownValue> show_operands(const Trial& trial, std::uint64_t element, std::size_t output) {
  if (!trial.is_by_element()) return show_behind(trial, output, element);
  std::vector<ShownValue> shown;
  for (std::size_t n = 0; n < trial.inputs.size(); ++n)
    show_input(trial, n, element, trial.program.inputs[n].name, shown);
  return shown;
}

std::string example_of(const Trial& trial, const Mismatch& mismatch) {
  std::vector<std::string> operands;
  for (const ShownValue& one : show_operands(trial, mismatch.element, mismatch.output))
    operands.push_back(
        fmt::format("{} = {}{}", one.name, one.decimal, one.note.empty() ? "" : " (" + one.note + ")"));
  const Type type = trial.program.outputs[mismatch.output].type();
  return fmt::format("{}{}: {}, not {}", join(operands, ", "), setting_of(trial),
                     show("", type, mismatch.actual).decimal, to_decimal(type, mismatch.expected));
}

Counterexample counterexample_of(const Trial& trial, const Mismatch& mismatch, Bits poison) {
  const Output& output = trial.program.outputs[mismatch.output];
  const std::string name = component_name(output.name, output.components.size(), mismatch.component);
  const bool is_one_line = trial.program.is_elementwise() || trial.program.sole_statement() != nullptr;
  const std::string text = is_one_line
                               ? to_text(output.components[mismatch.component], trial.program)
                               : fmt::format("{{ {} }}", replace_all(body_text(trial.program), "\n", "; "));
  Counterexample witness{.expression = name + " = " + text + setting_of(trial),
                         .expected = show(name, output.type(), mismatch.expected),
                         .actual = show(name, output.type(), mismatch.actual),
                         .mismatch_class = name_of(mismatch.kind),
                         .shape = trial.output_views[mismatch.output].shape,
                         .element = mismatch.element};
  if (trial.keeps_layout) witness.actual.note = layout_text(trial.output_views[mismatch.output]);
  if (mismatch.actual == poison && !trial.program.written_input_behind(mismatch.output))
    witness.actual.note = "as it was before the launch";
  return witness;
}

Counterexample counterexample_of(const Failure& failure) {
  const auto& [trial, outcome] = failure;
  const Mismatch& mismatch = outcome.verdict.mismatches.front();
  Counterexample witness = counterexample_of(trial, mismatch, outcome.poisons[mismatch.output]);
  witness.inputs = show_operands(trial, mismatch.element, mismatch.output);
  // Through a view, the wrong value is most likely another element's.
  if (const std::uint64_t count = trial.count();
      trial.is_by_element() && trial.keeps_layout && count > 1 && count <= kElementsShown)
    witness.inputs = show_elements(trial, std::vector(trial.inputs.size(), run_of(0, count)));
  const Accepted& accepted = outcome.expected.outputs[mismatch.output];
  const std::uint64_t at = (mismatch.element * accepted.components) + mismatch.component;
  witness.expected.note = accepted_text(accepted, at);
  if (accepted.tolerances.empty() || !witness.actual.note.empty()) return witness;
  if (is_zero(accepted.type, mismatch.actual) && is_zero(accepted.type, accepted.right[at])) {
    witness.actual.note = "a zero of the wrong sign";
  } else if (const auto error = error_in_ulp(accepted.tolerances[at], accepted.type, mismatch.actual)) {
    witness.actual.note = fmt::format("{:.2f} ULP from the real value", *error);
  }
  return witness;
}

}  // namespace lockstep
