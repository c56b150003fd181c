// A CUDA driver with one card that runs no kernel, for tests of the supervisor. MOCK_DRIVER names its
// ailment. Kernels with three parameters are the sick ones: those of unary operations.

#include <cuda.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

CUresult sticky = CUDA_SUCCESS;

bool has(std::string_view ailment) {
  const char* chosen = std::getenv("MOCK_DRIVER");
  return chosen != nullptr && ailment == chosen;
}

// PTX names a kernel's parameters NAME_param_0 and so on.
bool is_unary(const char* ptx, std::string_view name) {
  for (const char* at = ptx; (at = std::strstr(at, "_param_3")) != nullptr; ++at) {
    if (std::string_view(at - name.size(), name.size()) == name) return false;
  }
  return true;
}

char sick_kernel;
char sound_kernel;

}  // namespace

// NOLINTBEGIN(readability-named-parameter,readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned) {
  if (has("crashes-at-start")) std::abort();
  if (has("no-device")) return CUDA_ERROR_NO_DEVICE;
  return has("fails-to-start") ? CUDA_ERROR_SYSTEM_DRIVER_MISMATCH : CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = 99000;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::strncpy(name, "Mock", size);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  if (size > 1 && has("full")) return CUDA_ERROR_OUT_OF_MEMORY;
  *address = reinterpret_cast<CUdeviceptr>(std::malloc(size));
  return sticky;
}

CUresult cuMemsetD8(CUdeviceptr address, unsigned char value, size_t size) {
  std::memset(reinterpret_cast<void*>(address), value, size);
  return sticky;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr address, size_t size) {
  std::memcpy(to, reinterpret_cast<void*>(address), size);
  return sticky;
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned, CUjit_option*, void**) {
  if (has("loads-nothing")) return CUDA_ERROR_INVALID_IMAGE;
  *module = reinterpret_cast<CUmodule>(strdup(static_cast<const char*>(image)));
  return sticky;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  const bool sick = is_unary(reinterpret_cast<const char*>(module), name);
  if (sick && has("crashes-on-load")) std::abort();
  *function = reinterpret_cast<CUfunction>(sick ? &sick_kernel : &sound_kernel);
  return sticky;
}

CUresult cuLaunchKernel(CUfunction function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, CUstream, void**, void**) {
  if (has("slow")) usleep(100000);
  if (function != reinterpret_cast<CUfunction>(&sick_kernel)) return sticky;
  if (has("sticky")) sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
  if (has("hangs")) sleep(20);
  static int launches = 0;
  if (has("crashes") || (has("crashes-later") && ++launches > 1)) {
    static_cast<void>(std::fputs("last words\n", stderr));
    std::abort();
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice*, int) { return CUDA_SUCCESS; }
CUresult cuDeviceGetUuid(CUuuid*, CUdevice) { return CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext*, CUdevice) { return CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuMemFree(CUdeviceptr) { return sticky; }
CUresult cuMemcpyHtoD(CUdeviceptr, const void*, size_t) { return sticky; }
CUresult cuModuleUnload(CUmodule) { return sticky; }
CUresult cuCtxSynchronize() { return sticky; }
// NOLINTEND(readability-named-parameter,readability-inconsistent-declaration-parameter-name)
