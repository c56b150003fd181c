#include "formats/cases/case_layout.hpp"

#include <map>

#include "program/statement.hpp"

namespace lockstep {
namespace {

bool is_strided(const TensorView& view) {
  return !view.shape.empty() && view.count() != 0 && view.shape.back() > 1 && view.strides.back() != 1;
}

}  // namespace

std::uint64_t least_offset(TensorView view) {
  view.offset = 0;
  return static_cast<std::uint64_t>(-view.begin());
}

void renumber_buffers(Trial& trial) {
  std::map<std::size_t, std::size_t> numbers;
  for (std::vector<TensorView>* views : {&trial.input_views, &trial.output_views}) {
    for (TensorView& view : *views)
      view.buffer = numbers.try_emplace(view.buffer, numbers.size()).first->second;
  }
}

bool is_same_trial(const Trial& a, const Trial& b) {
  const auto views_of = [](const Trial& trial) {
    Trial views{.input_views = trial.input_views, .output_views = trial.output_views};
    renumber_buffers(views);
    return views;
  };
  return a.program == b.program && a.inputs == b.inputs && a.texture == b.texture &&
         a.keeps_layout == b.keeps_layout && views_of(a) == views_of(b);
}

void mark_strided(Trial& trial) {
  Program& program = trial.program;
  const std::vector<TensorView> views = views_of_values(program, trial.input_views, trial.buffer_count());
  const auto mark_stretched = [&](std::span<const Expr> exprs, const Shape& shape) {
    for (const std::size_t n : values_read_by(exprs)) {
      if (n < program.inputs.size() && program.inputs[n].has_shape())
        program.inputs[n].strided |= is_strided(views[n].broadcast_to(shape));
    }
  };
  for (std::size_t n = 0; n < program.inputs.size(); ++n) program.inputs[n].strided |= is_strided(views[n]);
  for (const Statement& statement : program.statements) {
    const std::span<const Expr> operands = statement.element_operands();
    mark_stretched(operands, statement.kind().replaces_first ? views[statement.operands[0].source].shape
                                                             : shape_of(operands, views));
  }
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    if (program.written_input_behind(o)) continue;
    program.outputs[o].strided |= is_strided(trial.output_views[o]);
    mark_stretched(program.outputs[o].components, trial.output_views[o].shape);
  }
}

bool keeps_layout_by_default(const Trial& trial) {
  return trial.program.is_elementwise() &&
         (!trial.is_dense() || !trial.is_by_element() || trial.shape().size() > 1);
}

}  // namespace lockstep
