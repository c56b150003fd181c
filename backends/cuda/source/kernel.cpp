#include "backends/cuda/source/kernel.hpp"

#include <algorithm>

#include "backends/cuda/source/writer.hpp"
#include "program/root.hpp"

namespace lockstep::cuda {
namespace {

using Role = Parameter::Role;

bool has_route(const Program& program, Route route) {
  return std::ranges::any_of(program.inputs, [&](const Input& in) { return in.route == route; }) ||
         std::ranges::any_of(program.outputs, [&](const Output& out) { return out.route == route; });
}

void require_plain_operands(const Program& program) {
  for (const Input& input : program.inputs) {
    if (input.form != Form::Table && input.route != Route::Global) unsupported("routes beneath a root");
  }
  if (program.rank != 1 && !is_fold(program)) unsupported("that root in two dimensions");
}

}  // namespace

std::vector<Parameter> parameters_of(const Program& program) {
  std::vector<Parameter> parameters;
  const auto add_strides = [&](Role role, std::size_t index, bool strided) {
    for (std::size_t axis = 0; axis < program.rank - (strided ? 0 : 1); ++axis) {
      parameters.push_back({role, index, axis});
    }
  };
  for (std::size_t axis = 0; axis < program.rank; ++axis) parameters.push_back({Role::Extent, 0, axis});
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    const Input& input = program.inputs[n];
    if (input.form == Form::Literal || input.form == Form::Index) continue;
    if (input.texture.reference_arch == 0) parameters.push_back({Role::Input, n});
    if (input.form == Form::Array) add_strides(Role::InputStride, n, input.strided);
    if (input.form == Form::Table && input.route == Route::Shared) parameters.push_back({Role::TableSize});
  }
  for (std::size_t n = 0; n < program.outputs.size(); ++n) {
    parameters.push_back({Role::Output, n});
    if (!has_root(program, {Signature::Reduction}))
      add_strides(Role::OutputStride, n, program.outputs[n].strided);
  }
  if (is_fold(program)) parameters.insert(parameters.end(), {{Role::Chunk}, {Role::Phase}, {Role::Scratch}});
  return parameters;
}

unsigned elements_per_thread(const Program& program) { return has_route(program, Route::Vector) ? 4 : 1; }

Kernel write_kernel(const Program& program) {
  if (program.rank != 1 && program.rank != 2) unsupported(fmt::format("{} dimensions", program.rank));
  for (const Input& input : program.inputs) {
    if (input.route != Route::Global && (input.strided || !input.is_in_memory())) {
      unsupported(fmt::format("the {} route for anything but dense rows", name_of(input.route)));
    }
    if (input.texture.reference_arch != 0) return write_reference_kernel(program);
  }
  for (const Output& output : program.outputs) {
    if (output.route != Route::Global && (output.strided || output.route != Route::Vector)) {
      unsupported(fmt::format("that output through the {} route", name_of(output.route)));
    }
  }
  Writer writer(program);
  if (root_of(program) == nullptr) {
    write_map(writer);
  } else {
    require_plain_operands(program);
    has_root(program, {Signature::Sample, Signature::Paint}) ? write_texel_access(writer)
                                                             : write_root(writer);
  }
  return writer.finish();
}

}  // namespace lockstep::cuda
