#include "engine/inputs/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace lockstep {

TensorView Layout::view(const Shape& shape, std::size_t buffer) const {
  TensorView view{buffer, padding.offset, shape, {step}};
  if (shape.size() == 2) {
    view.strides = {row_step, step};
    const std::size_t inner = is_transposed ? 0 : 1;
    const std::uint64_t length = shape[inner] * static_cast<std::uint64_t>(std::abs(view.strides[inner]));
    view.strides[1 - inner] *= static_cast<std::int64_t>(std::max<std::uint64_t>(length, 1) + padding.row);
  } else if (shape.size() > 2) {
    view.strides = dense_view(shape).strides;
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (view.strides[axis] < 0 && shape[axis] != 0)
      view.offset += (shape[axis] - 1) * static_cast<std::uint64_t>(-view.strides[axis]);
  }
  return view;
}

Trial with_layouts(Trial trial, std::span<const Layout> layouts) {
  for (std::size_t n = 0; n < layouts.size(); ++n) {
    TensorView& view =
        n < trial.inputs.size() ? trial.input_views[n] : trial.output_views[n - trial.inputs.size()];
    if (n >= trial.inputs.size() || trial.program.inputs[n].is_in_memory())
      view = layouts[n].view(view.shape, view.buffer);
  }
  trial.keeps_layout = true;
  return trial;
}

Trial with_padding(Trial trial, const Padding& padding) {
  const std::vector layouts(trial.inputs.size() + trial.output_views.size(), Layout{padding});
  trial = with_layouts(std::move(trial), layouts);
  trial.keeps_layout = false;
  return trial;
}

}  // namespace lockstep
