// Starting the driver, and what works without.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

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

// SIMULATED_INIT is an error code, `hang` or `abort`.
CUresult planted_outcome() {
  const std::string planted = setting("SIMULATED_INIT", "0");
  if (planted == "hang" && write(STDOUT_FILENO, "hanging\n", 8) > 0) pause();
  if (planted == "abort") std::abort();
  return result_of([&] { throw Refusal{static_cast<CUresult>(std::stoi(planted))}; });
}

CUresult init(unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (const CUresult planted = planted_outcome(); planted != CUDA_SUCCESS) return planted;
  if (pid_t first = 0; !starter.compare_exchange_strong(first, getpid()) && first != getpid()) {
    return CUDA_ERROR_NOT_INITIALIZED;
  }
  static const CUresult outcome = result_of(start);
  return outcome;
}

CUresult give_version(int* version) {
  return result_of(
      [&] { at(version) = std::stoi(setting("SIMULATED_VERSION", std::to_string(CUDA_VERSION).c_str())); });
}

// The first version of the API in which a name means the symbol with each suffix.
int first_version(std::string_view name, std::string_view suffix) {
  if (suffix == "_v4") return 12050;
  if (suffix == "_v3") return 11040;
  if (suffix.empty()) return 0;
  return name == "cuGetProcAddress" ? 12000 : 3020;
}

CUresult look_up(const char* name, void** function, int version, cuuint64_t flags,
                 CUdriverProcAddressQueryResult* status);

CUresult look_up_v1(const char* name, void** function, int version, cuuint64_t flags) {
  return look_up(name, function, version, flags, nullptr);
}

// NVIDIA's cuGetProcAddress gives other addresses than the exported ones, and `lockstep doctor` must see
// calls through those too. So does this, for the functions that the doctor watches.
void* address_of(const std::string& symbol) {
  if (symbol == "cuInit") return reinterpret_cast<void*>(init);
  if (symbol == "cuDriverGetVersion") return reinterpret_cast<void*>(give_version);
  if (symbol == "cuGetProcAddress") return reinterpret_cast<void*>(look_up_v1);
  if (symbol == "cuGetProcAddress_v2") return reinterpret_cast<void*>(look_up);
  Dl_info self{};
  require(dladdr(&starter, &self) != 0);
  return dlsym(dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD), symbol.c_str());
}

CUresult look_up(const char* name, void** function, int version, cuuint64_t /*flags*/,
                 CUdriverProcAddressQueryResult* status) {
  return result_of([&] {
    require(name != nullptr);
    at(function) = nullptr;
    for (const char* suffix : {"_v4", "_v3", "_v2", ""}) {
      if (*function != nullptr || version < first_version(name, suffix)) continue;
      *function = address_of(std::string(name) + suffix);
    }
    if (status == nullptr) return;
    *status = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  });
}

}  // namespace

Driver& started() {
  require(the_driver != nullptr && starter == getpid(), CUDA_ERROR_NOT_INITIALIZED);
  return *the_driver;
}

}  // namespace lockstep::mock

using namespace lockstep::mock;

CUresult cuInit(unsigned flags) { return init(flags); }

CUresult cuDriverGetVersion(int* version) { return give_version(version); }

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

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  return look_up(name, function, version, flags, status);
}

// The symbol without a version, which the header hides.
#undef cuGetProcAddress

extern "C" CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  return look_up_v1(name, function, version, flags);
}

// NVRTC calls it without looking whether it is there. The runtime API cannot do without these private tables.
CUresult cuGetExportTable(const void** table, const CUuuid* /*which*/) {
  return result_of([&] {
    at(table) = nullptr;
    throw Refusal{CUDA_ERROR_NOT_SUPPORTED};
  });
}
