#include "engine/trial/witness.hpp"

#include <numeric>

#include <fmt/format.h>

#include "base/text.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

// Of the elements behind a root's result, the last are shown.
constexpr std::size_t kElementsShown = 4;

std::string component_name(const std::string& name, std::size_t components, unsigned component) {
  return components == 1 ? name : fmt::format("{}[{}]", name, component);
}

// Width first, as for pictures.
std::string size_text(const Shape& shape) {
  return fmt::format("{}", fmt::join(shape.rbegin(), shape.rend(), "x"));
}

std::string sampler_text(const Table& table) {
  const Sampler& sampler = table.sampler;
  std::vector<std::string> modes;
  for (std::size_t axis = 0; axis < table.shape.size(); ++axis) {
    modes.emplace_back(std::array{"wrap", "clamp", "mirror", "border"}.at(
        static_cast<std::size_t>(sampler.address.at(axis))));
  }
  return fmt::format("{}{}{}{}{}", join(modes, "/"), sampler.filters ? ", filtered" : "",
                     sampler.filters_levels ? ", between levels" : "",
                     sampler.normalized_coordinates ? ", normalized coordinates" : "",
                     sampler.srgb ? ", sRGB" : "");
}

// What a root's expression leaves out.
std::string setting_of(const Trial& trial) {
  const Expr* root = root_of(trial.program);
  if (root == nullptr) return "";
  std::string text = fmt::format(", of {} elements", size_text(trial.shape));
  if (trial.program.axis) text += fmt::format(" along {}", *trial.program.axis == 0 ? "y" : "x");
  if (!root->operation->takes_table()) return text;
  const std::size_t n = root->operands[0].input;
  const Input& table = trial.program.inputs[n];
  text += fmt::format("; {} is {} of {}", table.name, size_text(trial.table.shape), name_of(table.type));
  if (table.route != Route::Global) text += ", " + way_of(trial, n);
  return table.route == Route::Texture ? text + ", " + sampler_text(trial.table) : text;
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

std::vector<std::uint64_t> every_element(const Trial& trial) {
  std::vector<std::uint64_t> elements(element_count(trial.shape));
  std::iota(elements.begin(), elements.end(), 0);
  return elements;
}

std::vector<ShownValue> show_elements(const Trial& trial, std::span<const std::uint64_t> elements,
                                      std::uint64_t result) {
  std::vector<ShownValue> shown;
  for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
    const Input& input = trial.program.inputs[n];
    if (input.form == Form::Array || input.form == Form::Index) {
      for (const std::uint64_t element : elements)
        show_input(trial, n, element, fmt::format("{}[{}]", input.name, element), shown);
    } else if (input.form != Form::Table) {
      show_input(trial, n, 0, input.name, shown);
    } else if (lies_in_output(trial.program, n)) {
      shown.push_back(show(fmt::format("{}[{}]", input.name, result), input.type, trial.inputs[n][result]));
    }
  }
  return shown;
}

std::vector<ShownValue> show_behind(const Trial& trial, std::uint64_t result) {
  std::vector<std::uint64_t> behind = elements_behind(trial.question(), result);
  // A place that nothing updates was spoiled by the update of another.
  if (behind.empty()) behind = every_element(trial);
  const bool is_own = has_root(trial.program, {Signature::Fetch, Signature::Shuffle, Signature::Warp});
  const auto elements = is_own ? std::span<const std::uint64_t>(&result, 1)
                               : std::span(behind).last(std::min(behind.size(), kElementsShown));
  return show_elements(trial, elements, result);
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
  std::vector<std::string> parts{input.route == Route::Global ? "" : name_of(input.route),
                                 input.in_place ? "in place" : "",
                                 trial.layouts.empty() ? "" : trial.layouts[n].describe()};
  std::erase(parts, "");
  return join(parts, ", ");
}

ShownValue show(std::string name, Type type, Bits bits) {
  // A bool that is neither 0 nor 1 must not be shown as if it were.
  const Type shown_as = bits > mask_of(type) ? unsigned_type(size_of(type)) : type;
  return {std::move(name), name_of(type), to_decimal(shown_as, bits), to_hex(shown_as, bits)};
}

std::vector<ShownValue> show_operands(const Trial& trial, std::uint64_t element) {
  if (root_of(trial.program) != nullptr) return show_behind(trial, element);
  std::vector<ShownValue> shown;
  for (std::size_t n = 0; n < trial.inputs.size(); ++n)
    show_input(trial, n, element, trial.program.inputs[n].name, shown);
  return shown;
}

std::string example_of(const Trial& trial, const Mismatch& mismatch) {
  std::vector<std::string> operands;
  for (const ShownValue& one : show_operands(trial, mismatch.element))
    operands.push_back(
        fmt::format("{} = {}{}", one.name, one.decimal, one.note.empty() ? "" : " (" + one.note + ")"));
  const Type type = trial.program.outputs[mismatch.output].type();
  return fmt::format("{}{}: {}, not {}", join(operands, ", "), setting_of(trial),
                     show("", type, mismatch.actual).decimal, to_decimal(type, mismatch.expected));
}

Witness witness_of(const Trial& trial, const Mismatch& mismatch, Bits poison) {
  const Output& output = trial.program.outputs[mismatch.output];
  const std::string name = component_name(output.name, output.components.size(), mismatch.component);
  Witness witness{.expression = name + " = " + to_text(output.components[mismatch.component], trial.program) +
                                setting_of(trial),
                  .expected = show(name, output.type(), mismatch.expected),
                  .actual = show(name, output.type(), mismatch.actual),
                  .mismatch_class = name_of(mismatch.kind),
                  .shape = result_shape(trial.program, trial.shape, trial.table),
                  .element = mismatch.element};
  if (!trial.layouts.empty())
    witness.actual.note = trial.layouts[trial.inputs.size() + mismatch.output].describe();
  if (mismatch.actual == poison) witness.actual.note = "as it was before the launch";
  return witness;
}

Witness witness_of(const Failure& failure) {
  const auto& [trial, outcome] = failure;
  const Mismatch& mismatch = outcome.verdict.mismatches.front();
  const Output& output = trial.program.outputs[mismatch.output];
  Witness witness = witness_of(trial, mismatch, outcome.poisons[mismatch.output]);
  witness.inputs = show_operands(trial, mismatch.element);
  // Through a view, the wrong value is most likely another element's.
  if (const std::uint64_t count = element_count(trial.shape);
      root_of(trial.program) == nullptr && !trial.layouts.empty() && count > 1 && count <= kElementsShown)
    witness.inputs = show_elements(trial, every_element(trial), mismatch.element);
  const Latitude& latitude = outcome.expected.latitudes[mismatch.output];
  if (!latitude.is_bounded) return witness;
  const Leeway& leeway = latitude.leeways[(mismatch.element * output.components.size()) + mismatch.component];
  witness.expected.note = leeway.distance > 0 ? fmt::format("give or take {:.3g}", leeway.distance)
                                              : fmt::format("give or take {} ULP", leeway.ulp);
  if (const auto error = error_in_ulp(leeway, output.type(), mismatch.actual);
      error && witness.actual.note.empty())
    witness.actual.note = fmt::format("{:.2f} ULP from the real value", *error);
  return witness;
}

}  // namespace lockstep
