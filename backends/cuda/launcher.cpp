#include "backends/cuda/launcher.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "backends/cuda/input_memory.hpp"
#include "backends/cuda/source/kernel.hpp"
#include "backends/cuda/texture_memory.hpp"
#include "program/root.hpp"

namespace lockstep::cuda {
namespace {

constexpr std::uint64_t kTallestGrid = 65535;

// Of a reduction's or a scan's line. The largest total is a value with its place.
constexpr std::uint64_t kSmallestChunk = 4096;
constexpr std::uint64_t kMostChunks = 2048;
constexpr std::uint64_t kLargestTotal = 16;

std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

class DeviceResults final : public Results {
 public:
  DeviceResults(Device& device, const Launch& launch, const BuiltKernel* digester)
      : device_(device), digester_(digester) {
    for (const Destination& destination : launch.destinations) {
      buffers_.emplace_back(device.borrow(destination.size), destination.size);
      device.check(device.fill(address(buffers_.size() - 1), destination.poison, destination.size),
                   "poisoning an output");
    }
  }
  DeviceResults(const DeviceResults&) = delete;
  DeviceResults& operator=(const DeviceResults&) = delete;
  ~DeviceResults() override {
    for (auto& [buffer, size] : buffers_) device_.keep(std::move(buffer), size);
  }

  [[nodiscard]] Handle address(std::size_t output) const { return buffers_.at(output).first.get(); }

  void read(std::size_t output, std::uint64_t offset, std::span<std::byte> into) override {
    device_.check(device_.binding().download(into, address(output) + offset), "copying from the device");
  }

  std::vector<BlockDigest> digest(std::size_t output, std::uint64_t offset, std::uint64_t size,
                                  std::uint64_t count) override {
    if (digester_ == nullptr || count > kTallestGrid) return {};
    std::vector<BlockDigest> digests(count);
    const std::span<std::byte> bytes = std::as_writable_bytes(std::span(digests));
    const Owned sums = device_.allocate(bytes.size());
    Binding& binding = device_.binding();
    using enum KernelArgument::Kind;
    const std::array<KernelArgument, 3> arguments{{{Address, Type::U64, address(output) + offset},
                                                   {Value, Type::U64, size / 8},
                                                   {Address, Type::U64, sums.get()}}};
    // Some 32 words for each thread.
    const Dim grid{static_cast<unsigned>(divide_up(size / 8, kBlockSize * 32)), static_cast<unsigned>(count),
                   1};
    device_.check(device_.fill(sums.get(), std::byte{0}, bytes.size()), "clearing the digests");
    device_.check(binding.launch(digester_->function, {grid, {kBlockSize, 1, 1}}, arguments),
                  "launching the digest kernel");
    device_.check(binding.download(bytes, sums.get()), "the digest kernel");
    return digests;
  }

  [[nodiscard]] std::optional<InputChange> changed_input() const override { return change; }

  std::optional<InputChange> change;

 private:
  Device& device_;
  const BuiltKernel* digester_;
  std::vector<std::pair<Owned, std::uint64_t>> buffers_;  // and their sizes
};

// The memory and textures of one launch's inputs.
class Inputs {
 public:
  Inputs(Device& device, const BuiltKernel& kernel, const Program& program, const Launch& launch,
         Handle output)
      : textures(device, kernel, launch),
        device_(device),
        program_(program),
        launch_(launch),
        output_(output) {}

  KernelArgument pass(std::size_t n) {
    const Input& input = program_.inputs[n];
    const Argument& argument = launch_.arguments.at(n);
    if (input.form == Form::Scalar || input.form == Form::Generated) {
      KernelArgument scalar{.type = input.form == Form::Scalar ? input.type : Type::U64};
      std::memcpy(&scalar.bits, argument.bytes.data(), size_of(scalar.type));
      return scalar;
    }
    if (!input.is_in_memory()) return {};
    if (input.route == Route::Texture || input.route == Route::Surface)
      return {KernelArgument::Kind::Texture, Type::U64, textures.make(input, argument)};
    if (!lies_in_output(program_, n))
      return {KernelArgument::Kind::Address, Type::U64,
              arrays_.emplace_back(device_, program_, launch_, n).first_element()};
    upload(output_, argument.bytes);
    return {KernelArgument::Kind::Address, Type::U64,
            output_ + (argument.view.offset * input.components * size_of(input.type))};
  }

  Handle allocate(std::uint64_t size) { return owned_.emplace_back(device_.allocate(size)).get(); }

  void upload(Handle address, std::span<const std::byte> bytes) const {
    if (!bytes.empty()) device_.check(device_.binding().upload(address, bytes), "copying to the device");
  }

  // A kernel has no way to write to a texture.
  [[nodiscard]] std::optional<InputChange> change() const {
    for (const InputMemory& array : arrays_) {
      if (const std::optional<InputChange> found = array.change()) return found;
    }
    for (std::size_t n = 0; n < program_.inputs.size(); ++n) {
      if (program_.inputs[n].route == Route::Surface && !is_updated(program_, n) &&
          textures.read_surface() != launch_.arguments[n].bytes)
        return InputChange{n};
    }
    return std::nullopt;
  }

  void give_back() {
    textures.give_back();
    for (InputMemory& array : arrays_) array.give_back();
    for (Owned& buffer : owned_) device_.give_back(buffer);
  }

  TextureMemories textures;

 private:
  Device& device_;
  const Program& program_;
  const Launch& launch_;
  Handle output_;
  std::vector<InputMemory> arrays_;
  std::vector<Owned> owned_;
};

// One launch's share of the work.
struct Pass {
  Dim grid;
  std::uint64_t chunk = 0;
  Bits phase = 0;
  Handle scratch = 0;
};

Dim grid_for(std::uint64_t blocks, std::uint64_t rows) {
  return {static_cast<unsigned>(blocks), static_cast<unsigned>(std::min(rows, kTallestGrid)),
          static_cast<unsigned>(divide_up(rows, kTallestGrid))};
}

std::vector<Pass> passes_for(const Program& program, const Shape& shape, Inputs& inputs) {
  if (!is_fold(program)) {
    if (element_count(shape) == 0) return {};
    const std::uint64_t per_block = std::uint64_t{kBlockSize} * elements_per_thread(program);
    return {{grid_for(divide_up(shape.back(), per_block), program.rank == 2 ? shape[0] : 1)}};
  }
  const Lines lines = lines_of(program, shape);
  const std::uint64_t chunk = std::max(kSmallestChunk, divide_up(lines.length, kMostChunks));
  const std::uint64_t chunks = divide_up(lines.length, chunk);
  if (chunks <= 1) return {{grid_for(1, lines.count), chunk, 1}};
  const Handle scratch = inputs.allocate(lines.count * chunks * kLargestTotal);
  return {{grid_for(chunks, lines.count), chunk, 0, scratch},
          {grid_for(has_root(program, {Signature::Reduction}) ? 1 : chunks, lines.count), chunk, 1, scratch}};
}

std::uint64_t shared_table_size(const Table& table) {
  if (element_count(table.shape) <= kLargestSharedTable) return element_count(table.shape);
  throw NoResult(NoResult::Kind::Unsupported,
                 fmt::format("a table in shared memory has at most {} elements", kLargestSharedTable));
}

KernelArgument stride_argument(const View& view, std::size_t axis) {
  return {.type = Type::I64, .bits = static_cast<Bits>(view.strides.at(axis))};
}

Handle first_element(const DeviceResults& results, const Program& program, const Launch& launch,
                     std::size_t n) {
  const std::uint64_t size = program.outputs[n].components.size() * size_of(program.outputs[n].type());
  return results.address(n) + (launch.destinations[n].view.offset * size);
}

}  // namespace

std::unique_ptr<Results> launch_kernel(Device& device, const BuiltKernel& kernel, const Program& program,
                                       const Launch& launch, const BuiltKernel* digester,
                                       const InputReader& reader) {
  Binding& binding = device.binding();
  auto results = std::make_unique<DeviceResults>(device, launch, digester);
  if (element_count(result_shape(program, launch.shape, launch.table)) == 0) return results;

  Inputs inputs(device, kernel, program, launch, results->address(0));
  std::vector<KernelArgument> passed;
  passed.reserve(program.inputs.size());
  for (std::size_t n = 0; n < program.inputs.size(); ++n) passed.push_back(inputs.pass(n));

  for (const Pass& pass : passes_for(program, launch.shape, inputs)) {
    std::vector<KernelArgument> arguments;
    for (const auto& [role, n, axis] : parameters_of(program)) {
      using enum Parameter::Role;
      constexpr auto kAddress = KernelArgument::Kind::Address;
      switch (role) {
        case Extent: arguments.push_back({.bits = launch.shape.at(axis)}); break;
        case Input: arguments.push_back(passed[n]); break;
        case InputStride: arguments.push_back(stride_argument(launch.arguments[n].view, axis)); break;
        case Output:
          arguments.push_back({kAddress, Type::U64, first_element(*results, program, launch, n)});
          break;
        case OutputStride: arguments.push_back(stride_argument(launch.destinations[n].view, axis)); break;
        case TableSize: arguments.push_back({.bits = shared_table_size(launch.table)}); break;
        case Chunk: arguments.push_back({.bits = pass.chunk}); break;
        case Phase: arguments.push_back({.type = Type::I32, .bits = pass.phase}); break;
        case Scratch: arguments.push_back({kAddress, Type::U64, pass.scratch}); break;
      }
    }
    device.check(binding.launch(kernel.function, {pass.grid, {kBlockSize, 1, 1}}, arguments),
                 "launching the kernel");
  }
  device.check(binding.synchronize(), "the kernel");
  if (has_root(program, {Signature::Paint}))
    inputs.upload(first_element(*results, program, launch, 0), inputs.textures.read_surface());
  if (reader) {
    reader(passed);
  } else {
    results->change = inputs.change();
  }
  inputs.give_back();
  return results;
}

}  // namespace lockstep::cuda
