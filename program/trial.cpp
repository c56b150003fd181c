#include "program/trial.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "program/generated.hpp"
#include "program/statement.hpp"

namespace lockstep {

Shape Trial::shape() const { return shape_of_work(program, input_views, output_views.at(0)); }

bool Trial::is_by_element() const {
  return program.is_elementwise() && std::ranges::all_of(input_views, [&](const TensorView& view) {
           return view.shape.empty() || view.shape == output_views[0].shape;
         });
}

bool Trial::is_dense() const {
  std::set<std::size_t> buffers;
  const auto is_plain = [&](const TensorView& view) {
    return view.offset == 0 && view.is_dense() && buffers.insert(view.buffer).second;
  };
  for (std::size_t o = 0; o < output_views.size(); ++o) {
    if (!program.written_input_behind(o) && !is_plain(output_views[o])) return false;
  }
  return std::ranges::all_of(input_views, is_plain);
}

bool Trial::is_shared(const TensorView& input) const {
  return std::ranges::count(input_views, input.buffer, &TensorView::buffer) > 1;
}

bool Trial::lies_in_output(std::size_t input) const {
  return std::ranges::count(output_views, input_views[input].buffer, &TensorView::buffer) != 0;
}

std::size_t Trial::buffer_count() const {
  std::size_t count = 0;
  for (const std::vector<TensorView>* views : {&input_views, &output_views}) {
    for (const TensorView& view : *views) count = std::max(count, view.buffer + 1);
  }
  return count;
}

void Trial::place_outputs() {
  output_views.clear();
  const std::vector<TensorView> views = views_of_values(program, input_views, buffer_count());
  Shape common;
  for (const Output& output : program.outputs) {
    if (program.is_elementwise()) common = broadcast_shape(common, shape_of(output.components, views));
  }
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    const Output& output = program.outputs[o];
    const Shape shape =
        broadcast_shape(broadcast_shape(common, Shape(output.rank, 1)), shape_of(output.components, views));
    const std::optional<std::size_t> input = program.written_input_behind(o);
    output_views.push_back(input ? input_views[*input] : dense_view(shape, buffer_count()));
  }
}

Trial dense_trial(Program program, const Shape& shape, std::vector<Column> inputs, const Shape& table) {
  Trial trial{std::move(program), std::move(inputs)};
  for (std::size_t n = 0; n < trial.program.inputs.size(); ++n) {
    const Input& input = trial.program.inputs[n];
    Shape own = input.has_shape() ? shape : Shape();
    if (trial.program.is_table(n))
      own = table.empty() ? Shape{trial.inputs[n].size() / input.components} : table;
    trial.input_views.push_back(dense_view(own, n));
  }
  trial.place_outputs();
  for (TensorView& view : trial.output_views) {
    if (trial.program.is_elementwise()) view = dense_view(shape, view.buffer);
  }
  return trial;
}

Bits input_value(const Input& input, const Column& column, std::uint64_t element, unsigned component) {
  switch (input.form) {
    case Form::Array: return column[(element * input.components) + component];
    case Form::Scalar: return column[0];
    case Form::Literal: return input.value;
    case Form::Generated: return generated_value(input, column[0] + element);
    case Form::Index: break;
  }
  return (input.value + (input.step * element)) & mask_of(input.type);
}

}  // namespace lockstep
