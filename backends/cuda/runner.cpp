#include "backends/cuda/runner.hpp"

#include <vector>

namespace lockstep::cuda {
namespace {

// Room at each end of a temporary, so that a kernel which overruns it spoils no other memory.
constexpr std::uint64_t kMargin = 2048;

// Memory that is used again may still hold the right values, which would hide an element that is not written.
constexpr std::byte kTemporaryPoison{0xd3};

KernelArgument resolved(const ModuleArgument& argument, std::span<const Handle> buffers,
                        std::span<const Handle> textures) {
  using enum KernelArgument::Kind;
  switch (argument.kind) {
    case ModuleArgument::Kind::Address: return {Address, Type::U64, buffers[argument.number] + argument.bits};
    case ModuleArgument::Kind::Null: return {Address, Type::U64, 0};
    case ModuleArgument::Kind::Texture: return {Texture, Type::U64, textures[argument.number]};
    case ModuleArgument::Kind::Value: break;
  }
  return {Value, argument.type, argument.bits};
}

}  // namespace

void run_launches(Device& device, const BuiltKernel& loaded, const Module& module,
                  std::span<const Handle> buffers, std::span<const Handle> textures) {
  std::vector<Handle> addresses(buffers.begin(), buffers.end());
  std::vector<Owned> temporaries;
  for (const std::uint64_t size : module.temporaries) {
    addresses.push_back(temporaries.emplace_back(device.allocate(size + (2 * kMargin))).get() + kMargin);
    if (size != 0)
      device.check(device.fill(addresses.back(), kTemporaryPoison, size), "poisoning a temporary");
  }
  for (const KernelLaunch& launch : module.launches) {
    std::vector<KernelArgument> arguments;
    for (const ModuleArgument& argument : launch.arguments)
      arguments.push_back(resolved(argument, addresses, textures));
    device.check(device.binding().launch(loaded.functions.at(launch.kernel),
                                         {launch.grid, launch.block, launch.shared_bytes}, arguments),
                 "launching the kernel");
  }
  device.check(device.binding().synchronize(), "the kernel");
  for (Owned& temporary : temporaries) device.give_back(temporary);
}

}  // namespace lockstep::cuda
