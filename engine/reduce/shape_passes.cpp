// Passes that make arrays shorter, and their layouts plainer.

#include <algorithm>
#include <array>
#include <utility>

#include "engine/inputs/parts.hpp"
#include "engine/reduce/reducer.hpp"
#include "engine/trial/simplest.hpp"
#include "program/lines.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

// The first input that has the elements of a trial that is by element, or of its only statement. Nothing, if
// they cannot be moved: an index's value depends on its place.
std::optional<std::size_t> movable_input(const Trial& trial) {
  const Program& program = trial.program;
  if (program.statements.size() > 1) return std::nullopt;
  std::optional<std::size_t> first;
  for (std::size_t n = program.inputs.size(); n-- > 0;) {
    if (!program.inputs[n].has_shape() || program.is_table(n)) continue;
    if (!program.inputs[n].is_in_memory() || trial.input_views[n].shape != trial.shape()) return std::nullopt;
    first = n;
  }
  return first;
}

// Only the elements behind a wrong value, in one line; or else the row that has it.
void isolate_elements(Reducer& reducer) {
  const Trial& trial = reducer.trial();
  const std::optional<std::size_t> input = movable_input(trial);
  if (!input || trial.count() <= 1) return;
  const Mismatch wrong = reducer.mismatch() == nullptr
                             ? Mismatch()
                             : simplest_mismatch(trial, reducer.outcome(), ClassSet().set());
  const Elements behind = reducer.mismatch() == nullptr
                              ? Elements{0}
                              : elements_behind(trial, wrong.output, wrong.element)[*input];
  const Shape shape = trial.shape();
  const auto line_of = [&](std::uint64_t length) {
    Shape line(shape.size(), 1);
    const bool has_an_axis = !trial.program.is_elementwise() && trial.program.statements[0].option("axis");
    line[has_an_axis ? axis_of(trial.program.statements[0], shape.size()).value_or(0) : shape.size() - 1] =
        length;
    return line;
  };
  if (behind.empty() || behind.size() == trial.count() ||
      reducer.offer([&] { return picked_from(trial, behind, line_of(behind.size())); }))
    return;
  const std::uint64_t width = shape.back();
  if (trial.is_by_element() && width < trial.count())
    reducer.offer([&] { return part_of(trial, wrong.element / width * width, line_of(width)); });
}

using Axes = std::vector<InputAxis>;

// Axes that may have to shrink together: those that broadcasting would pair, all of one extent, and each
// alone.
std::vector<Axes> groups_of_axes(const Trial& trial) {
  Axes all;
  for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
    // A texture's coordinates would not follow.
    if (trial.program.is_table(n) && trial.program.inputs[n].route >= Route::Texture) continue;
    for (std::size_t axis = 0; axis < trial.input_views[n].shape.size(); ++axis) all.push_back({n, axis});
  }
  const auto extent = [&](const InputAxis& one) { return trial.input_views[one.input].shape[one.axis]; };
  const auto from_back = [&](const InputAxis& one) {
    return trial.input_views[one.input].shape.size() - one.axis;
  };
  std::vector<Axes> groups;
  const auto add_group = [&](const auto& goes_with) {
    for (const InputAxis& one : all) {
      Axes group = all;
      std::erase_if(group, [&](const InputAxis& other) {
        return extent(other) != extent(one) || !goes_with(one, other);
      });
      if (std::ranges::count(groups, group) == 0) groups.push_back(std::move(group));
    }
  };
  const auto is_table = [&](const InputAxis& one) { return trial.program.is_table(one.input); };
  add_group([&](const InputAxis& one, const InputAxis& other) {
    return from_back(one) == from_back(other) && is_table(one) == is_table(other);
  });
  const Statement* sole = trial.program.sole_statement();
  if (trial.program.is_elementwise() || (sole != nullptr && !sole->kind().replaces_first)) return groups;
  add_group([&](const InputAxis& one, const InputAxis& other) { return from_back(one) == from_back(other); });
  add_group([](const InputAxis&, const InputAxis&) { return true; });
  add_group([](const InputAxis& one, const InputAxis& other) { return one == other; });
  return groups;
}

// Keeps the start of each axis, and then its end.
void shorten_axes(Reducer& reducer) {
  const bool has_an_index =
      std::ranges::count(reducer.trial().program.inputs, Form::Index, &Input::form) != 0;
  for (const Axes& group : groups_of_axes(reducer.trial())) {
    const auto extent = [&] {
      std::uint64_t least = UINT64_MAX;
      for (const auto& [n, axis] : group) least = std::min(least, reducer.trial().input_views[n].shape[axis]);
      return least;
    };
    const auto keep = [&](std::uint64_t start, std::uint64_t length) {
      return reducer.offer([&] { return sliced(reducer.trial(), group, start, length); });
    };
    if (extent() <= 1) continue;
    // A wrong element of an element-wise program is often wrong at any length that has it.
    const Mismatch* wrong = reducer.mismatch();
    if (wrong != nullptr && reducer.trial().is_by_element() && reducer.trial().count() == extent() &&
        wrong->element + 1 < extent())
      keep(0, wrong->element + 1);
    bisect(extent(), [&](std::uint64_t length) { return keep(0, length); });
    if (!has_an_index)
      bisect(extent(), [&](std::uint64_t length) { return keep(extent() - length, length); });
  }
}

// Each array by itself, dense and in a buffer of its own.
void simplify_layouts(Reducer& reducer) {
  const auto plain_like = [](const Trial& trial, const TensorView& view) {
    return dense_view(view.shape, trial.buffer_count());
  };
  const auto is_plain = [&](const TensorView& view) {
    const Trial& trial = reducer.trial();
    return view.offset == 0 && view.is_dense() && !trial.is_shared(view);
  };
  const auto plain_input = [&](std::size_t n) {
    Trial trial = reducer.trial();
    const TensorView old = std::exchange(trial.input_views[n], plain_like(trial, trial.input_views[n]));
    std::ranges::replace(trial.output_views, old, trial.input_views[n]);
    return trial;
  };
  if (reducer.trial().is_dense()) return;
  const bool is_done = reducer.offer([&] {
    Trial trial = reducer.trial();
    for (std::size_t n = 0; n < trial.inputs.size(); ++n)
      trial.input_views[n] = dense_view(trial.input_views[n].shape, n);
    const Shape shape = trial.shape();
    trial.place_outputs();
    return trial.program.is_elementwise() && trial.shape() != shape ? reducer.trial() : trial;
  });
  for (std::size_t n = 0; n < reducer.trial().inputs.size() && !is_done; ++n) {
    if (!is_plain(reducer.trial().input_views[n])) reducer.offer([&] { return plain_input(n); });
  }
  for (std::size_t o = 0; o < reducer.trial().output_views.size() && !is_done; ++o) {
    const TensorView& view = reducer.trial().output_views[o];
    const bool is_in_place =
        std::ranges::count(reducer.trial().input_views, view.buffer, &TensorView::buffer) != 0;
    if (reducer.trial().program.written_input_behind(o) || (is_plain(view) && !is_in_place)) continue;
    reducer.offer([&] {
      Trial trial = reducer.trial();
      trial.output_views[o] = plain_like(trial, view);
      return trial;
    });
  }
}

constexpr auto kPasses = std::to_array<ReducerPass>({{"isolate-elements", isolate_elements},
                                                     {"shorten-axes", shorten_axes},
                                                     {"simplify-layouts", simplify_layouts}});

}  // namespace

std::span<const ReducerPass> shape_passes() { return kPasses; }

}  // namespace lockstep
