// lockstep-devices LIBCUDA starts that driver, and tells its parent what it finds, as lines of KEY=VALUE in
// the driver's own units. What has been told stands even if the driver then crashes or hangs.

#include <cuda.h>
#include <sys/resource.h>

#include <utility>

#include "backends/bindings/identity.hpp"
#include "base/system/process.hpp"
#include "base/system/shared_library.hpp"

#define CU(...) (LOCKSTEP_CALL(driver, CUDA_ERROR_NOT_SUPPORTED, __VA_ARGS__))

namespace lockstep {
namespace {

void tell(std::string_view key, const auto& value) { send_line(kChannel, fmt::format("{}={}", key, value)); }

void describe(const SharedLibrary& driver, int ordinal) {
  const auto tell_if = [&](int code, std::string_view key, const auto& value) {
    if (code == CUDA_SUCCESS) tell(fmt::format("{}.{}", ordinal, key), value);
  };
  CUdevice device = 0;
  if (const int code = CU(cuDeviceGet, &device, ordinal); code != CUDA_SUCCESS)
    throw Error("cuDeviceGet returned {} for device {}", code, ordinal);
  std::array<char, 256> text{};
  tell_if(CU(cuDeviceGetName, text.data(), 255, device), "name", text.data());
  cuda::Card card{.name = text.data()};
  tell_if(CU(cuDeviceGetPCIBusId, text.data(), 255, device), "pci", text.data());
  std::size_t bytes = 0;
  tell_if(CU(cuDeviceTotalMem, &bytes, device), "bytes", bytes);
  const int code = cuda::identify(driver, device, card);
  tell_if(code, "uuid", card.uuid);
  tell_if(code, "parent", card.parent);
  for (const auto& [key, attribute] : {std::pair{"major", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
                                       {"minor", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
                                       {"mode", CU_DEVICE_ATTRIBUTE_COMPUTE_MODE},
                                       {"multiprocessors", CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
                                       {"clock_khz", CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
                                       {"memory_clock_khz", CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
                                       {"bus_bits", CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH}}) {
    int value = 0;
    tell_if(CU(cuDeviceGetAttribute, &value, attribute, device), key, value);
  }
}

void describe_driver(const std::string& libcuda) {
  const SharedLibrary driver(libcuda);
  auto* const init = driver.find<decltype(cuInit)>("cuInit");
  if (init == nullptr) throw Error("{} has no cuInit, so it is no CUDA driver", libcuda);
  if (int version = 0; CU(cuDriverGetVersion, &version) == CUDA_SUCCESS) tell("version", version);
  const int started = init(0);
  tell("init", started);
  if (started != CUDA_SUCCESS) return;
  int count = 0;
  if (const int code = CU(cuDeviceGetCount, &count); code != CUDA_SUCCESS)
    throw Error("cuDeviceGetCount returned {}", code);
  for (int ordinal = 0; ordinal < count; ++ordinal) describe(driver, ordinal);
  tell("count", count);
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  lockstep::end_with_parent();
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    lockstep::describe_driver(argv[1]);
  } catch (const std::exception& error) {
    lockstep::tell("error", error.what());
  }
}
