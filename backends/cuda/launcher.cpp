#include "backends/cuda/launcher.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "backends/cuda/device_results.hpp"
#include "backends/cuda/input_memory.hpp"
#include "backends/cuda/runner.hpp"
#include "backends/cuda/texture_memory.hpp"

namespace lockstep::cuda {
namespace {

// The memory and textures of one launch's inputs.
class Inputs {
 public:
  // Inputs that share a buffer share an allocation, which may be an output's.
  Inputs(Device& device, Handle module, const LoweredProgram& lowered, const Program& program,
         const Launch& launch, const DeviceResults& results)
      : objects(program.inputs.size()), device_(device), program_(program), launch_(launch) {
    for (std::size_t b = 0; b < launch.buffers.size(); ++b) addresses.push_back(results.address_of_buffer(b));
    for (std::size_t n = 0; n < program.inputs.size(); ++n) {
      const Input& input = program.inputs[n];
      if (!input.is_in_memory()) continue;
      const TensorView& view = launch.inputs.at(n);
      if (input.route != Route::Texture && input.route != Route::Surface) {
        if (addresses.at(view.buffer) == 0)
          addresses[view.buffer] = arrays_.emplace_back(device, program, launch, n).address();
      } else if (view.count() != 0) {
        objects[n] = textures_.try_emplace(n, device, launch.texture)
                         .first->second.make(input, view, launch.buffer_of(view), module,
                                             lowered.sampled_by_corners.contains(n));
      }
    }
  }

  void copy_written_surfaces_to_their_buffers() const {
    for (const auto& [n, texture] : textures_) {
      if (!program_.is_written(n)) continue;
      const TensorView& view = launch_.inputs[n];
      device_.check(
          device_.binding().upload(addresses[view.buffer] + (view.offset * program_.inputs[n].element_size()),
                                   texture.read_surface()),
          "copying to the device");
    }
  }

  // A kernel has no way to write to a texture.
  [[nodiscard]] std::optional<InputChange> change() const {
    for (const InputMemory& array : arrays_) {
      if (const std::optional<InputChange> found = array.change()) return found;
    }
    for (const auto& [n, texture] : textures_) {
      if (program_.inputs[n].route == Route::Surface && program_.is_table(n) && !program_.is_written(n) &&
          texture.has_changed())
        return InputChange{n};
    }
    return std::nullopt;
  }

  void give_back() {
    for (auto& [n, texture] : textures_) texture.give_back();
    for (InputMemory& array : arrays_) array.give_back();
  }

  std::vector<Handle> addresses;  // of the buffers
  std::vector<Handle> objects;    // of the inputs that are textures or surfaces

 private:
  Device& device_;
  const Program& program_;
  const Launch& launch_;
  std::map<std::size_t, DeviceTexture> textures_;
  std::vector<InputMemory> arrays_;
};

}  // namespace

std::unique_ptr<Results> launch_program(Device& device, const BuiltKernel& built,
                                        const LoweredProgram& lowered, const Program& program,
                                        const Launch& launch, const BuiltKernel* digester,
                                        const InputReader& reader) {
  const Module module = module_for(lowered, program, launch, built.name, built.text);
  std::vector<std::size_t> read;
  for (const TensorView& output : launch.outputs) read.push_back(output.buffer);
  auto results = std::make_unique<DeviceResults>(device, launch.buffers, std::move(read), digester);
  if (module.launches.empty()) return results;

  Inputs inputs(device, built.module, lowered, program, launch, *results);
  run_launches(device, built, module, inputs.addresses, inputs.objects);
  inputs.copy_written_surfaces_to_their_buffers();
  if (reader) {
    reader(inputs.addresses);
  } else {
    results->change = inputs.change();
  }
  inputs.give_back();
  return results;
}

}  // namespace lockstep::cuda
