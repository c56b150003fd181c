#include "engine/inputs/parts.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace lockstep {
namespace {

// A dense view stays dense. Any other keeps its strides and its lowest place, if the shape has not grown.
TensorView refitted(const TensorView& old, const Shape& shape, std::size_t buffer) {
  TensorView view = dense_view(shape, buffer);
  if (!old.is_dense() && std::ranges::equal(shape, old.shape, std::less_equal())) view.strides = old.strides;
  view.offset = static_cast<std::uint64_t>(old.begin() - view.begin());
  return view;
}

Column picked(const Input& input, const Column& column, std::span<const std::uint64_t> elements) {
  if (!input.is_in_memory()) return column;
  Column part;
  part.reserve(elements.size() * input.components);
  for (const std::uint64_t element : elements) {
    for (unsigned c = 0; c < input.components; ++c) part.push_back(column[(element * input.components) + c]);
  }
  return part;
}

void lay_output_like(Trial& trial, std::size_t output, const Shape& shape, const Trial& before,
                     std::size_t old) {
  TensorView& view = trial.output_views[output];
  const TensorView& old_view = before.output_views[old];
  const auto in_place = std::ranges::find(before.input_views, old_view.buffer, &TensorView::buffer);
  const auto still_there = std::ranges::find(trial.input_views, old_view.buffer, &TensorView::buffer);
  const bool stays_in_place = in_place != before.input_views.end() &&
                              still_there != trial.input_views.end() && before.program.is_elementwise();
  view = stays_in_place ? *still_there : refitted(old_view, shape, view.buffer);
}

}  // namespace

void place_outputs_like(Trial& trial, const Trial& before) {
  trial.place_outputs();
  for (std::size_t o = 0; o < trial.output_views.size(); ++o) {
    const std::vector<Output>& outputs = before.program.outputs;
    const auto old = std::ranges::find(outputs, trial.program.outputs[o].name, &Output::name);
    if (old != outputs.end() && !trial.program.written_input_behind(o) &&
        (trial.program.outputs[o].strided || !old->strided))
      lay_output_like(trial, o, Shape(trial.output_views[o].shape), before,
                      static_cast<std::size_t>(old - outputs.begin()));
  }
}

Trial picked_from(const Trial& whole, std::span<const std::uint64_t> elements, const Shape& shape) {
  Trial part{whole.program, {}, whole.input_views, {}, whole.texture, whole.keeps_layout};
  for (std::size_t n = 0; n < whole.inputs.size(); ++n) {
    const Input& input = whole.program.inputs[n];
    const bool stays = !input.has_shape() || whole.program.is_table(n);
    part.inputs.push_back(stays ? whole.inputs[n] : picked(input, whole.inputs[n], elements));
    if (!stays) part.input_views[n] = refitted(whole.input_views[n], shape, whole.input_views[n].buffer);
  }
  place_outputs_like(part, whole);
  // An output of scalars alone has no other shape to go by.
  for (std::size_t o = 0; o < part.output_views.size() && whole.program.is_elementwise(); ++o)
    lay_output_like(part, o, shape, whole, o);
  return part;
}

Trial part_of(const Trial& whole, std::uint64_t first, const Shape& shape) {
  std::vector<std::uint64_t> elements(element_count(shape));
  std::iota(elements.begin(), elements.end(), first);
  return picked_from(whole, elements, shape);
}

Trial sliced(const Trial& whole, std::span<const InputAxis> axes, std::uint64_t start, std::uint64_t length) {
  Trial part = whole;
  for (const auto& [n, axis] : axes) {
    const auto cut = [&, along = axis](TensorView view) {
      view.offset += start * static_cast<std::uint64_t>(view.strides[along]);
      view.shape[along] = length;
      return view;
    };
    TensorView& view = part.input_views[n];
    part.inputs[n] = picked(whole.program.inputs[n], part.inputs[n], cut(dense_view(view.shape)).places());
    // Views that alias stay where they are, and so stay in step.
    const bool is_shared = whole.is_shared(view);
    view = is_shared ? cut(view) : refitted(view, cut(view).shape, view.buffer);
  }
  place_outputs_like(part, whole);
  return part;
}

}  // namespace lockstep
