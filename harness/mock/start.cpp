// Starting the driver, and what works without.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>

#include "harness/mock/driver.hpp"

namespace lockstep::mock {
namespace {

std::atomic<pid_t> starter = 0;
std::atomic<Driver*> the_driver = nullptr;  // Never destroyed, since its threads may run until the very end.

// NVIDIA's driver fails with all of this range taken, and starts with the first 256 GiB of it free.
CUdeviceptr reserve_window(std::uint64_t size) {
  for (CUdeviceptr start = 0x2'0000'0000; start + size <= 1ULL << 40; start += 1ULL << 32) {
    void* const wanted = reinterpret_cast<void*>(start);
    void* const given = mmap(wanted, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (given == wanted) return start;
    if (given != MAP_FAILED) munmap(given, size);
  }
  throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
}

void start() {
  const std::vector<Card> cards = visible_cards();
  require(!cards.empty(), CUDA_ERROR_NO_DEVICE);
  const std::uint64_t size = std::ranges::max(cards, {}, &Card::bytes).bytes() + (2048 * kMebibyte);
  the_driver = new Driver(cards, reserve_window(size), size);
}

// The first version of the API in which a name means the symbol with each suffix.
int first_version(std::string_view name, std::string_view suffix) {
  if (suffix == "_v4") return 12050;
  if (suffix == "_v3") return 11040;
  if (suffix.empty()) return 0;
  return name == "cuGetProcAddress" ? 12000 : 3020;
}

}  // namespace

Driver& started() {
  require(the_driver != nullptr && starter == getpid(), CUDA_ERROR_NOT_INITIALIZED);
  return *the_driver;
}

}  // namespace lockstep::mock

using namespace lockstep::mock;

CUresult cuInit(unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (pid_t first = 0; !starter.compare_exchange_strong(first, getpid()) && first != getpid()) {
    return CUDA_ERROR_NOT_INITIALIZED;
  }
  static const CUresult outcome = result_of(start);
  return outcome;
}

CUresult cuDriverGetVersion(int* version) {
  return result_of([&] { at(version) = CUDA_VERSION; });
}

CUresult cuGetErrorName(CUresult code, const char** name) {
  static const std::map<CUresult, const char*> names{
#include "error_names.inc"
  };
  return result_of([&] {
    at(name) = nullptr;
    require(names.contains(code));
    *name = names.at(code);
  });
}

CUresult cuGetErrorString(CUresult code, const char** text) { return cuGetErrorName(code, text); }

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* status) {
  return result_of([&] {
    Dl_info self{};
    require(name != nullptr && dladdr(&starter, &self) != 0);
    void* const library = dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    at(function) = nullptr;
    for (const char* suffix : {"_v4", "_v3", "_v2", ""}) {
      if (*function != nullptr || version < first_version(name, suffix)) continue;
      *function = dlsym(library, (std::string(name) + suffix).c_str());
    }
    if (status == nullptr) return;
    *status = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  });
}

// NVRTC calls it without looking whether it is there. The runtime API cannot do without these private tables.
CUresult cuGetExportTable(const void** table, const CUuuid* /*which*/) {
  return result_of([&] {
    at(table) = nullptr;
    throw Refusal{CUDA_ERROR_NOT_SUPPORTED};
  });
}
