#include "backends/adapters/run_form.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "backends/adapters/protocol.hpp"
#include "program/statement.hpp"

namespace lockstep::adapters {
namespace {

// Released adapters know these and no others, so this list never grows.
constexpr std::array kPlainKinds{&kinds::reduce, &kinds::scan, &kinds::gather, &kinds::scatter,
                                 &kinds::fetch,  &kinds::warp, &kinds::sample, &kinds::surface_write};

// The most dimensions that the plain form has for a program's elements. 0 if it has no such program.
unsigned most_dimensions(const Program& program) {
  if (program.is_elementwise()) return 2;
  const Statement* statement = program.sole_statement();
  if (statement == nullptr || std::ranges::count(kPlainKinds, &statement->kind()) == 0 ||
      statement->options.size() != statement->options.count("axis") ||
      program.outputs[0].rank != std::max(statement->result.rank, 1U))
    return 0;
  if (!statement->takes_array()) return statement->is(kinds::warp) ? 1 : 2;
  const std::size_t table = statement->operands[0].source;
  const bool is_one_row = program.inputs[table].rank == 1 || program.inputs[table].route != Route::Global;
  return is_one_row && std::ranges::count(values_read_by(statement->element_operands()), table) == 0 ? 1 : 0;
}

bool is_plain_table(const Program& program, const Launch& launch, std::size_t n) {
  const TensorView& view = launch.inputs[n];
  const bool is_copied = view.buffer == launch.outputs[0].buffer || program.inputs[n].route != Route::Global;
  return is_copied ? view.is_dense() : is_plain(view);
}

}  // namespace

bool is_plain(const Program& program) {
  std::set<unsigned> ranks;
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    if (program.inputs[n].has_shape() && !program.is_table(n)) ranks.insert(program.inputs[n].rank);
  }
  for (const Output& output : program.outputs) {
    if (program.is_elementwise()) ranks.insert(output.rank);
  }
  return ranks.size() <= 1 && (ranks.empty() ? 1 : *ranks.begin()) <= most_dimensions(program);
}

bool is_plain(const Program& program, const Launch& launch) {
  if (!is_plain(program)) return false;
  const Shape shape = shape_of_work(program, launch.inputs, launch.outputs.at(0));
  std::set<std::size_t> buffers;
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    const Input& input = program.inputs[n];
    const TensorView& view = launch.inputs[n];
    if (input.has_shape() &&
        !(program.is_table(n) ? is_plain_table(program, launch, n) : view.shape == shape))
      return false;
    if (input.is_in_memory() && !is_in_place(program, launch, n) && !buffers.insert(view.buffer).second)
      return false;
  }
  return program.is_elementwise() ||
         launch.outputs[0].shape == at_least_1d(views_of_values(program, launch.inputs, 0).back().shape);
}

bool is_plain(const TensorView& view) { return view.is_dense() && view.offset % kAlignment == 0; }

bool is_in_place(const Program& program, const Launch& launch, std::size_t input) {
  return program.is_elementwise() && program.inputs[input].is_in_memory() &&
         launch.inputs[input].buffer == launch.outputs[0].buffer;
}

bool is_only_its_expression(const Statement& statement) {
  return statement.is(kinds::map) && statement.operands[0].operation != nullptr;
}

}  // namespace lockstep::adapters
