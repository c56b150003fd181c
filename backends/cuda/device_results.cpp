#include "backends/cuda/device_results.hpp"

#include <array>

#include "backends/cuda/source/lowered.hpp"

namespace lockstep::cuda {

DeviceResults::DeviceResults(Device& device, std::span<const Buffer> buffers, std::vector<std::size_t> read,
                             const BuiltKernel* digester)
    : device_(device), digester_(digester), read_(std::move(read)) {
  for (const std::size_t number : read_) {
    if (buffers_.contains(number)) continue;
    const Buffer& buffer = buffers[number];
    buffers_.emplace(number, std::pair(device.borrow(buffer.size), buffer.size));
    const Handle address = address_of_buffer(number);
    if (buffer.size != 0)
      device.check(device.fill(address, buffer.poison, buffer.size), "poisoning an output");
    if (!buffer.bytes.empty())
      device.check(device.binding().upload(address, buffer.bytes), "copying to the device");
  }
}

DeviceResults::~DeviceResults() {
  for (auto& [number, buffer] : buffers_) device_.keep(std::move(buffer.first), buffer.second);
}

Handle DeviceResults::address_of_buffer(std::size_t buffer) const {
  const auto found = buffers_.find(buffer);
  return found == buffers_.end() ? 0 : found->second.first.get();
}

void DeviceResults::read(std::size_t output, std::uint64_t offset, std::span<std::byte> into) {
  device_.check(device_.binding().download(into, address_of_buffer(read_.at(output)) + offset),
                "copying from the device");
}

std::vector<BlockDigest> DeviceResults::digest(std::size_t output, std::uint64_t offset, std::uint64_t size,
                                               std::uint64_t count) {
  if (digester_ == nullptr || count > kTallestGrid) return {};
  std::vector<BlockDigest> digests(count);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(digests));
  const Owned sums = device_.allocate(bytes.size());
  Binding& binding = device_.binding();
  using enum KernelArgument::Kind;
  const std::array<KernelArgument, 3> arguments{
      {{Address, Type::U64, address_of_buffer(read_.at(output)) + offset},
       {Value, Type::U64, size / 8},
       {Address, Type::U64, sums.get()}}};
  // Some 32 words for each thread.
  const Dim grid = grid_for(divide_up(size / 8, kBlockSize * 32), count);
  device_.check(device_.fill(sums.get(), std::byte{0}, bytes.size()), "clearing the digests");
  device_.check(
      binding.launch(digester_->functions.at(digester_->name), {grid, {kBlockSize, 1, 1}}, arguments),
      "launching the digest kernel");
  device_.check(binding.download(bytes, sums.get()), "the digest kernel");
  return digests;
}

}  // namespace lockstep::cuda
