#include "backends/cuda/launcher.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "backends/cuda/source/kernel.hpp"

namespace lockstep::cuda {
namespace {

constexpr std::uint64_t kTallestGrid = 65535;

std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

class DeviceResults final : public Results {
 public:
  DeviceResults(Device& device, const Launch& launch, const BuiltKernel* digester)
      : device_(device), digester_(digester) {
    for (const Destination& destination : launch.destinations) {
      buffers_.emplace_back(device.borrow(destination.size), destination.size);
      device.check(device.binding().fill(address(buffers_.size() - 1), destination.poison, destination.size),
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
    device_.check(binding.fill(sums.get(), std::byte{0}, bytes.size()), "clearing the digests");
    device_.check(binding.launch(digester_->function, grid, {kBlockSize, 1, 1}, arguments),
                  "launching the digest kernel");
    device_.check(binding.download(bytes, sums.get()), "the digest kernel");
    return digests;
  }

 private:
  Device& device_;
  const BuiltKernel* digester_;
  std::vector<std::pair<Owned, std::uint64_t>> buffers_;  // and their sizes
};

// The memory and textures of one launch's inputs.
class Inputs {
 public:
  Inputs(Device& device, const BuiltKernel& kernel, const Shape& shape)
      : device_(device), binding_(device.binding()), kernel_(kernel), shape_(shape) {}

  KernelArgument pass(const Input& input, const Argument& argument) {
    if (input.form == Form::Scalar || input.form == Form::Generated) {
      KernelArgument scalar{.type = input.form == Form::Scalar ? input.type : Type::U64};
      std::memcpy(&scalar.bits, argument.bytes.data(), size_of(scalar.type));
      return scalar;
    }
    if (input.form != Form::Array) return {};
    const std::uint64_t start = argument.view.offset * input.components * size_of(input.type);
    if (input.route != Route::Texture)
      return {KernelArgument::Kind::Address, Type::U64, upload(argument.bytes) + start};
    return {KernelArgument::Kind::Texture, Type::U64,
            texture(input, std::span(argument.bytes).subspan(start), argument.view.strides[0])};
  }

  // Textures go before the memory that they read.
  void give_back() {
    for (; !owned_.empty(); owned_.pop_back()) device_.give_back(owned_.back());
  }

 private:
  Handle upload(std::span<const std::byte> bytes) {
    const Handle address = owned_.emplace_back(device_.allocate(bytes.size())).get();
    if (!bytes.empty()) device_.check(binding_.upload(address, bytes), "copying to the device");
    return address;
  }

  Handle texture(const Input& input, std::span<const std::byte> texels, std::int64_t row_stride) {
    const bool rows = shape_.size() == 2;
    if (row_stride < 0) throw NoResult(NoResult::Kind::Unsupported, "a texture's rows cannot run backwards");
    const std::uint64_t texel_size = std::uint64_t{input.components} * size_of(input.type);
    TextureLayout layout{
        .memory = input.texture.memory,
        .type = input.type,
        .components = input.components,
        .normalized = input.texture.normalized,
        .width = shape_.back(),
        .height = rows ? shape_[0] : 0,
        .pitch = (rows ? static_cast<std::uint64_t>(row_stride) : shape_.back()) * texel_size};
    Handle memory = 0;
    if (layout.memory == TextureMemory::Linear) {
      layout.width = texels.size() / texel_size;
      layout.height = 0;
      memory = upload(texels);
    } else {
      memory = layout.memory == TextureMemory::Pitched ? upload_pitched(layout, texels)
                                                       : upload_array(layout, texels);
    }

    Handle texture = 0;
    if (input.texture.reference_arch != 0) {
      device_.check(binding_.bind_reference(kernel_.module, std::string(kReferenceName), layout, memory),
                    "binding the texture reference");
    } else {
      device_.check(binding_.create_texture(layout, memory, texture), "creating the texture");
      owned_.emplace_back(binding_, &Binding::destroy_texture, texture);
    }
    return texture;
  }

  // Widens the pitch to one that the card takes.
  Handle upload_pitched(TextureLayout& layout, std::span<const std::byte> texels) {
    layout.height = std::max<std::uint64_t>(layout.height, 1);
    require_within(layout.width, Attribute::PitchedTextureWidth);
    require_within(layout.height, Attribute::PitchedTextureHeight);
    const std::uint64_t alignment = device_.attribute(Attribute::TexturePitchAlignment);
    const std::uint64_t given = std::exchange(layout.pitch, divide_up(layout.pitch, alignment) * alignment);
    Bytes rows(layout.pitch * layout.height);
    for (std::uint64_t y = 0; y < layout.height; ++y) {
      std::memcpy(&rows[y * layout.pitch], &texels[y * given], layout.row_bytes());
    }
    return upload(rows);
  }

  Handle upload_array(const TextureLayout& layout, std::span<const std::byte> texels) {
    require_within(layout.width, layout.height == 0 ? Attribute::Texture1dWidth : Attribute::Texture2dWidth);
    require_within(layout.height, Attribute::Texture2dHeight);
    Handle array = 0;
    device_.check(binding_.create_array(layout, array), "creating the array");
    owned_.emplace_back(binding_, &Binding::destroy_array, array);
    device_.check(binding_.upload_array(array, layout, texels.data()), "copying to the array");
    return array;
  }

  void require_within(std::uint64_t extent, Attribute limit) const {
    if (const std::uint64_t most = device_.attribute(limit); extent > most) {
      throw NoResult(NoResult::Kind::Skipped,
                     fmt::format("the texture is {} texels across, and this card allows {}", extent, most));
    }
  }

  Device& device_;
  Binding& binding_;
  const BuiltKernel& kernel_;
  const Shape& shape_;
  std::vector<Owned> owned_;
};

KernelArgument stride_argument(const View& view, std::size_t axis) {
  return {.type = Type::I64, .bits = static_cast<Bits>(view.strides.at(axis))};
}

}  // namespace

std::unique_ptr<Results> launch_kernel(Device& device, const BuiltKernel& kernel, const Program& program,
                                       const Launch& launch, const BuiltKernel* digester) {
  Binding& binding = device.binding();
  auto results = std::make_unique<DeviceResults>(device, launch, digester);
  if (element_count(launch.shape) == 0) return results;

  Inputs inputs(device, kernel, launch.shape);
  std::vector<KernelArgument> passed;
  passed.reserve(program.inputs.size());
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    passed.push_back(inputs.pass(program.inputs[n], launch.arguments.at(n)));
  }

  std::vector<KernelArgument> arguments;
  for (const auto& [role, n, axis] : parameters_of(program)) {
    using enum Parameter::Role;
    switch (role) {
      case Extent: arguments.push_back({.bits = launch.shape.at(axis)}); break;
      case Input: arguments.push_back(passed[n]); break;
      case InputStride: arguments.push_back(stride_argument(launch.arguments[n].view, axis)); break;
      case OutputStride: arguments.push_back(stride_argument(launch.destinations[n].view, axis)); break;
      case Output:
        const std::uint64_t size = program.outputs[n].components.size() * size_of(program.outputs[n].type());
        arguments.push_back({KernelArgument::Kind::Address, Type::U64,
                             results->address(n) + (launch.destinations[n].view.offset * size)});
    }
  }

  const std::uint64_t rows = program.rank == 2 ? launch.shape[0] : 1;
  const std::uint64_t per_block = std::uint64_t{kBlockSize} * elements_per_thread(program);
  const Dim grid{static_cast<unsigned>(divide_up(launch.shape.back(), per_block)),
                 static_cast<unsigned>(std::min(rows, kTallestGrid)),
                 static_cast<unsigned>(divide_up(rows, kTallestGrid))};
  device.check(binding.launch(kernel.function, grid, {kBlockSize, 1, 1}, arguments), "launching the kernel");
  device.check(binding.synchronize(), "the kernel");
  inputs.give_back();
  return results;
}

}  // namespace lockstep::cuda
