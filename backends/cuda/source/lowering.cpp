#include "backends/cuda/source/lowering.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/cuda/source/map_kernel.hpp"
#include "backends/cuda/source/reference_kernel.hpp"
#include "backends/cuda/source/spelling.hpp"
#include "backends/cuda/source/writer.hpp"

namespace lockstep::cuda {
namespace {

struct StatementSpelling {
  const StatementKind* kind;
  void (*write)(Lowering& lowering, const Statement& statement);
};

constexpr std::array kSpellings{
#define LOCKSTEP_KIND(name) StatementSpelling{&kinds::name, spellings::name},
#include "statement_kinds.inc"
#undef LOCKSTEP_KIND
};

void require_expressible(const Program& program) {
  for (const Input& input : program.inputs) {
    if (input.route != Route::Global && (input.strided || !input.is_in_memory()))
      unsupported(fmt::format("the {} route for anything but dense rows", name_of(input.route)));
  }
  for (const Output& output : program.outputs) {
    if (output.route != Route::Global && (output.strided || output.route != Route::Vector))
      unsupported(fmt::format("that output through the {} route", name_of(output.route)));
  }
  if (program.packed && !program.is_elementwise()) unsupported("packed statements");
}

// The new array that a statement can write straight into an output. One that a later statement takes whole
// cannot go there, since views of it are worked out for a dense array.
std::optional<std::size_t> result_behind(const Program& program, std::size_t o) {
  const std::optional<std::size_t> value = program.value_behind(o);
  if (!value || *value < program.inputs.size() || program.storage_of(*value) != *value ||
      program.is_table(*value))
    return std::nullopt;
  const Output& output = program.outputs[o];
  return output.route == Route::Global && output.rank == std::max(program.value(*value).rank, 1U)
             ? value
             : std::nullopt;
}

// The outputs of an element-wise program have one shape, and share a kernel.
void write_outputs(Lowering& lowering) {
  const Program& program = lowering.program;
  std::set<std::size_t> done;
  for (const auto& [value, output] : lowering.lowered.outputs) done.insert(output);
  std::vector<Assignment> left;
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    if (!done.contains(o) && !program.written_input_behind(o))
      left.push_back({lowering.output(o), program.outputs[o].components});
  }
  if (program.is_elementwise()) {
    write_map(lowering, left);
    return;
  }
  for (const Assignment& one : left) write_map(lowering, {one});
}

}  // namespace

Lowering::Lowering(const Program& program_to_lower, const Hooks& planted)
    : program(program_to_lower), hooks(planted) {
  Requirements& requirements = lowered.requirements;
  for (const Input& input : program.inputs) {
    requirements.generates_inputs |= input.form == Form::Generated;
    requirements.uses_narrow_floats |= is_narrow(value_type(input));
    requirements.uses_textures |= is_texel(input);
  }
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    if (const std::optional<std::size_t> result = result_behind(program, o))
      lowered.outputs.emplace(*result, o);
  }
}

Array Lowering::value(std::size_t number) const {
  const Input& input = program.value(number);
  return {number,        input.type, input.components, input.has_shape() ? input.rank : 0,
          input.strided, input.route};
}

Array Lowering::output(std::size_t number) const {
  const Output& described = program.outputs[number];
  return {program.value_count() + number,
          described.type(),
          static_cast<unsigned>(described.components.size()),
          described.rank,
          described.strided,
          described.route};
}

Array Lowering::result_of(const Statement& statement) const {
  const std::size_t number = program.inputs.size() + number_of(statement);
  if (const auto found = lowered.outputs.find(number); found != lowered.outputs.end())
    return output(found->second);
  return {number, statement.result.type, statement.result.components, statement.result.rank};
}

Array Lowering::temporary_like(std::size_t number) {
  const Array like = value(number);
  lowered.spares.push_back(number);
  return {program.value_count() + program.outputs.size() + lowered.spares.size() - 1, like.type,
          like.components, like.rank};
}

LoweredProgram lower(const Program& program, const Hooks& hooks) {
  require_expressible(program);
  Lowering lowering(program, hooks);
  if (std::ranges::any_of(program.inputs,
                          [](const Input& input) { return input.texture.reference_arch != 0; })) {
    write_reference_kernel(lowering);
  } else {
    for (const Statement& statement : program.statements)
      std::ranges::find(kSpellings, &statement.kind(), &StatementSpelling::kind)->write(lowering, statement);
    write_outputs(lowering);
  }
  return std::move(lowering.lowered);
}

}  // namespace lockstep::cuda
