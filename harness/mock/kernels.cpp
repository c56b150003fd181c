// Launches. No code is run, and a kernel does nothing unless it is one of the runtime suite's:
//   echo…     writes its other parameters' bytes, one after another, to where its first one points
//   ls_shape  writes the words of its grid, its block and its shared memory there, and then a 1
//   ls_trap   spoils its context

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "harness/mock/driver.hpp"

namespace lockstep::mock {
namespace {

bool is_within(unsigned count, unsigned most) { return count > 0 && count <= most; }

// The parameters are copied now, since the caller may reuse their memory once the launch has returned.
std::function<void()> work_of(Driver& driver, const Function& function, void** parameters,
                              const std::vector<unsigned>& shape) {
  std::vector<std::byte> bytes;
  for (const std::size_t size : function.parameters) {
    const std::byte* const value = &at(static_cast<const std::byte*>(at(parameters++)));
    bytes.insert(bytes.end(), value, value + size);
  }
  if (function.name == "ls_trap") return [] { throw Refusal{CUDA_ERROR_LAUNCH_FAILED}; };
  if (function.name == "ls_shape") {
    std::ranges::copy(std::as_bytes(std::span(shape)), std::back_inserter(bytes));
  } else if (!function.name.starts_with("echo")) {
    return [] {};
  }
  return [&driver, bytes] {
    CUdeviceptr output = 0;
    if (bytes.size() <= sizeof output) return;
    std::memcpy(&output, bytes.data(), sizeof output);
    const auto echoed = std::span(bytes).subspan(sizeof output);
    driver.bytes.write(locate(driver, output, echoed.size(), CUDA_ERROR_ILLEGAL_ADDRESS), echoed);
  };
}

void play_fault(Driver& driver, const Function& function, CUstream stream) {
  const Fault fault = driver.card().fault;
  require(fault != Fault::RunsNothing, CUDA_ERROR_NOT_SUPPORTED);
  if (fault == Fault::Slow) usleep(100'000);
  if (!function.is_unary()) return;
  if (fault == Fault::Sticky) enqueue(driver, stream, [] { throw Refusal{CUDA_ERROR_ILLEGAL_ADDRESS}; });
  if (fault == Fault::Hangs) sleep(20);
  static int launches = 0;
  if (fault == Fault::Crashes || (fault == Fault::CrashesLater && ++launches > 1)) {
    static_cast<void>(std::fputs("last words\n", stderr));
    std::abort();
  }
}

}  // namespace
}  // namespace lockstep::mock

using namespace lockstep::mock;

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void** parameters, void** extra) {
  return in_context([&](Driver& driver) {
    const Function& function = find(driver.functions, kernel);
    require(function.context == current_context(driver), CUDA_ERROR_INVALID_HANDLE);
    require(is_within(grid_x, 0x7fff'ffff) && is_within(grid_y, 65535) && is_within(grid_z, 65535));
    require(is_within(block_x, 1024) && is_within(block_y, 1024) && is_within(block_z, 64));
    require(block_x * block_y * block_z <= 1024 && shared <= 48 << 10);
    require(extra == nullptr, CUDA_ERROR_NOT_SUPPORTED);
    play_fault(driver, function, stream);
    const std::vector shape{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, 1U};
    enqueue(driver, stream, work_of(driver, function, parameters, shape));
  });
}
