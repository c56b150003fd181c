#include "suites/runtime/nvml.hpp"

#include <array>

#include "backends/backend.hpp"
#include "backends/bindings/nvml.hpp"

namespace lockstep::runtime {

cuda::Properties ask_nvml(const cuda::Card& card) {
  constexpr int kSmClock = 1;
  constexpr int kMemoryClock = 2;
  const cuda::Nvml nvml;
  if (!nvml.is_there()) throw NoResult(NoResult::Kind::Skipped, "this machine has no NVML");
  cuda::Nvml::Device device = nullptr;
  if (!nvml.call("nvmlDeviceGetHandleByUUID", card.uuid.c_str(), &device))
    throw NoResult(NoResult::Kind::Skipped, "NVML does not know this card");
  cuda::Properties record;
  unsigned number = 0;
  if (nvml.call("nvmlDeviceGetMaxClockInfo", device, kSmClock, &number))
    record["CLOCK_RATE"] = number * 1000LL;
  if (nvml.call("nvmlDeviceGetMaxClockInfo", device, kMemoryClock, &number))
    record["MEMORY_CLOCK_RATE"] = number * 1000LL;
  // A slice has a share of the bus, and NVML does not say whether it gives that or the whole.
  if (!card.is_slice() && nvml.call("nvmlDeviceGetMemoryBusWidth", device, &number))
    record["GLOBAL_MEMORY_BUS_WIDTH"] = number;
  if (std::array<std::int64_t, 3> memory{}; nvml.call("nvmlDeviceGetMemoryInfo", device, memory.data()))
    record[cuda::kTotalMemory] = memory[0];
  if (int major = 0, minor = 0; nvml.call("nvmlDeviceGetCudaComputeCapability", device, &major, &minor)) {
    record["COMPUTE_CAPABILITY_MAJOR"] = major;
    record["COMPUTE_CAPABILITY_MINOR"] = minor;
  }
  if (record.empty()) throw NoResult(NoResult::Kind::Skipped, "NVML gives no figure of this card");
  return record;
}

}  // namespace lockstep::runtime
