#include "backends/cuda/source/lowered.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "backends/backend.hpp"
#include "program/statement.hpp"

namespace lockstep::cuda {
namespace {

using Kind = ModuleArgument::Kind;

// An input that a kernel takes and never reads need not broadcast, so this refuses nothing.
std::int64_t broadcast_stride(const TensorView& view, const Shape& shape, std::size_t axis) {
  const std::size_t back = shape.size() - axis;
  if (back > view.shape.size()) return 0;
  const std::size_t own = view.shape.size() - back;
  return view.shape[own] == shape[axis] ? view.strides[own] : 0;
}

ModuleArgument stride_argument(std::int64_t stride) {
  return {.type = Type::I64, .bits = static_cast<Bits>(stride)};
}

class ModuleMaker {
 public:
  ModuleMaker(const LoweredProgram& lowered, const Program& program, const Launch& launch, Module& module)
      : program_(program),
        launch_(launch),
        module_(module),
        arrays_(views_of_values(program, launch.inputs, 0)) {
    for (std::size_t value = program.inputs.size(); value < program.value_count(); ++value) {
      if (const auto output = lowered.outputs.find(value); output != lowered.outputs.end()) {
        arrays_[value] = unstretched_output(output->second, arrays_[value].shape);
      } else if (const std::size_t storage = program.storage_of(value); storage != value) {
        arrays_[value].buffer = arrays_[storage].buffer;
      } else {
        arrays_[value] = temporary_like(value);
      }
    }
    arrays_.insert(arrays_.end(), launch.outputs.begin(), launch.outputs.end());
    for (const std::size_t value : lowered.spares) arrays_.push_back(temporary_like(value));
  }

  void add_launches(const KernelPlan& kernel, const std::string& name) {
    const Work work{kernel.statement ? &program_.statements[*kernel.statement] : nullptr,
                    shape_for(kernel),
                    kernel.elements_per_thread,
                    arrays_,
                    module_,
                    launch_.buffers.size()};
    for (const Pass& pass : kernel.passes(work)) {
      KernelLaunch& made = module_.launches.emplace_back(KernelLaunch{name, pass.grid, {kBlockSize, 1, 1}});
      for (const Parameter& parameter : kernel.parameters)
        made.arguments.push_back(argument_for(parameter, work.shape));
      made.arguments.insert(made.arguments.end(), pass.arguments.begin(), pass.arguments.end());
    }
  }

 private:
  [[nodiscard]] TensorView unstretched_output(std::size_t output, const Shape& shape) const {
    const TensorView& view = launch_.outputs.at(output);
    if (view.shape != at_least_1d(shape)) unsupported("an output that repeats a statement's result");
    return view;
  }

  TensorView temporary_like(std::size_t value) {
    const TensorView& view = arrays_[value];
    module_.temporaries.push_back(view.count() * program_.value(value).element_size());
    return dense_view(view.shape, launch_.buffers.size() + module_.temporaries.size() - 1);
  }

  [[nodiscard]] Shape shape_for(const KernelPlan& kernel) const {
    Shape shape{1};
    for (const std::size_t array : kernel.shaped_by) shape = broadcast_shape(shape, arrays_[array].shape);
    for (const std::size_t array : kernel.unstretched) {
      if (arrays_[array].shape != shape)
        unsupported("a route for an array of another shape than the result's");
    }
    return shape;
  }

  [[nodiscard]] ModuleArgument argument_for(const Parameter& parameter, const Shape& shape) const {
    const auto& [role, array, axis, element_size] = parameter;
    const TensorView& view = arrays_[array];
    using enum Parameter::Role;
    switch (role) {
      case WorkExtent: return {.bits = shape.at(axis)};
      case WorkStride: return stride_argument(broadcast_stride(view, shape, axis));
      case Extent: return {.bits = view.shape.at(axis)};
      case Stride: return stride_argument(view.strides.at(axis));
      case Address: return {Kind::Address, Type::U64, view.offset * element_size, view.buffer};
      case Texture: return {.kind = Kind::Texture, .number = array};
      case Scalar: break;
    }
    const Input& input = program_.inputs[array];
    return {.type = input.form == Form::Scalar ? input.type : Type::U64, .bits = launch_.scalars.at(array)};
  }

  const Program& program_;
  const Launch& launch_;
  Module& module_;
  std::vector<TensorView> arrays_;
};

}  // namespace

void unsupported(const std::string& what) {
  throw NoResult(NoResult::Kind::Unsupported, "CUDA kernels do not support " + what);
}

ModuleArgument Work::add_temporary(std::uint64_t size) const {
  module.temporaries.push_back(size);
  return {.kind = Kind::Address, .number = first_temporary + module.temporaries.size() - 1};
}

std::array<unsigned, 3> grid_for(std::uint64_t blocks, std::uint64_t rows) {
  return {static_cast<unsigned>(blocks), static_cast<unsigned>(std::min(rows, kTallestGrid)),
          static_cast<unsigned>(divide_up(rows, kTallestGrid))};
}

std::vector<Pass> one_pass_over_rows(const Work& work) {
  const std::uint64_t count = element_count(work.shape);
  if (count == 0) return {};
  const std::uint64_t width = work.shape.back();
  return {{grid_for(divide_up(width, std::uint64_t{kBlockSize} * work.elements_per_thread), count / width)}};
}

std::vector<Pass> one_pass_over_elements(const Work& work) {
  const std::uint64_t count = element_count(work.shape);
  if (count == 0) return {};
  return {{grid_for(divide_up(count, kBlockSize), 1)}};
}

void Requirements::need_arch(int arch, std::string_view what) {
  if (arch <= first_arch) return;
  first_arch = arch;
  first_arch_for = what;
}

void Requirements::need(Helpers more) {
  helpers = helpers == Helpers::None || helpers == more ? more : Helpers::Both;
}

std::string kernel_name(std::string_view program, std::size_t kernel) {
  return kernel == 0 ? std::string(program) : fmt::format("{}_{}", program, kernel);
}

Module module_for(const LoweredProgram& lowered, const Program& program, const Launch& launch,
                  std::string_view name, std::string text) {
  Module module{lowered.language, std::move(text)};
  ModuleMaker maker(lowered, program, launch, module);
  for (std::size_t k = 0; k < lowered.kernels.size(); ++k)
    maker.add_launches(lowered.kernels[k], kernel_name(name, k));
  return module;
}

}  // namespace lockstep::cuda
