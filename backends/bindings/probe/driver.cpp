#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <vector>

#include "backends/bindings/probe/requests.hpp"

// The name is quoted only after the header's macros have given it its version.
#define QUOTE(name) #name
#define CU(function, ...) call<decltype(function)>(QUOTE(function) __VA_OPT__(, ) __VA_ARGS__)

namespace lockstep::probe {
namespace {

constexpr CUdevice kCard = 0;  // the process sees no other

void* driver(int flags = 0) {
  const char* path = std::getenv("LOCKSTEP_LIBCUDA");
  return dlopen(path == nullptr ? "libcuda.so.1" : path, RTLD_NOW | flags);
}

// Zero, or the code negated.
template <class Function>
Result call(const char* symbol, auto... arguments) {
  static void* const kLibrary = driver();
  auto* function = kLibrary == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(kLibrary, symbol));
  return -static_cast<Result>(function == nullptr ? CUDA_ERROR_NOT_SUPPORTED : function(arguments...));
}

// `value` is read after the call that `answer` came from.
template <class Value>
Result or_value(Result answer, const Value& value) {
  return answer != 0 ? answer : (Result)value;  // NOLINT(*-c-style-cast): a number or a pointer
}

CUstream stream_of(std::uint64_t handle) {
  return reinterpret_cast<CUstream>(handle);  // NOLINT(performance-no-int-to-ptr): handles are opaque
}

// In the current context, or else in the primary one. The stack is left as it was.
Result in_context(const auto& work) {
  CUcontext context = nullptr;
  if (const Result error = CU(cuCtxGetCurrent, &context)) return error;
  if (context != nullptr) return work();
  if (const Result error = CU(cuDevicePrimaryCtxRetain, &context, kCard)) return error;
  if (const Result error = CU(cuCtxPushCurrent, context)) return error;
  const Result answer = work();
  CU(cuCtxPopCurrent, &context);
  return answer;
}

Result has_started(const Numbers& /*none*/) {
  int count = 0;
  return driver(RTLD_NOLOAD) != nullptr && CU(cuDeviceGetCount, &count) == 0 ? 1 : 0;
}

Result start(const Numbers& /*none*/) {
  if (const Result error = CU(cuInit, 0U)) return error;
  CUdeviceptr address = 0;
  return in_context([&] { return CU(cuMemAlloc, &address, std::size_t{1}); });
}

// As unsigned, since it may be negative.
Result attribute(const Numbers& which) {
  unsigned value = 0;
  return or_value(CU(cuDeviceGetAttribute, reinterpret_cast<int*>(&value),
                     static_cast<CUdevice_attribute>(which[0]), kCard),
                  value);
}

Result total_memory(const Numbers& /*none*/) {
  std::size_t size = 0;
  return or_value(CU(cuDeviceTotalMem, &size, kCard), size);
}

template <bool is_free>
Result memory_info(const Numbers& /*none*/) {
  std::size_t free = 0;
  std::size_t total = 0;
  return in_context([&] { return or_value(CU(cuMemGetInfo, &free, &total), is_free ? free : total); });
}

Result current_context(const Numbers& /*none*/) {
  CUcontext context = nullptr;
  return or_value(CU(cuCtxGetCurrent, &context), context);
}

Result depth_of_stack(const Numbers& none) {
  std::vector<CUcontext> stack;
  for (CUcontext top = nullptr; current_context(none) > 0; stack.push_back(top)) {
    if (const Result error = CU(cuCtxPopCurrent, &top)) return error;
  }
  for (std::size_t n = stack.size(); n-- != 0;) {
    if (const Result error = CU(cuCtxPushCurrent, stack[n])) return error;
  }
  return static_cast<Result>(stack.size());
}

// The header's own version of this call changes with the toolkit, and older drivers lack it.
Result create_context(const Numbers& /*none*/) {
  CUcontext context = nullptr;
  return or_value(call<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2", &context, 0U, kCard),
                  context);
}

// The bytes from an address to the end of its allocation, or 0 if it lies in none.
Result extent(const Numbers& address) {
  CUdeviceptr base = 0;
  std::size_t size = 0;
  const Result error =
      in_context([&] { return CU(cuMemGetAddressRange, &base, &size, CUdeviceptr{address[0]}); });
  return error == -CUDA_ERROR_NOT_FOUND || error == -CUDA_ERROR_INVALID_VALUE
             ? 0
             : or_value(error, base + size - address[0]);
}

Result synchronize(const Numbers& /*none*/) {
  return in_context([] { return call<CUresult()>("cuCtxSynchronize"); });
}

Result read_card(const Numbers& given) {
  std::vector<char> bytes(given[1]);
  if (const Result error = synchronize(given)) return error;
  const Result error =
      in_context([&] { return CU(cuMemcpyDtoH, bytes.data(), CUdeviceptr{given[0]}, bytes.size()); });
  return error != 0 ? error : to_memory_file(bytes.data(), bytes.size());
}

Result write_card(const Numbers& given) {
  std::vector<char> bytes(given[1]);
  if (const Result error = from_memory_file(bytes.data(), bytes.size())) return error;
  if (const Result error = synchronize(given)) return error;
  const Result error =
      in_context([&] { return CU(cuMemcpyHtoD, CUdeviceptr{given[0]}, bytes.data(), bytes.size()); });
  return error != 0 ? error : synchronize(given);
}

Result create_stream(const Numbers& /*none*/) {
  CUstream stream = nullptr;
  return in_context(
      [&] { return or_value(CU(cuStreamCreate, &stream, unsigned{CU_STREAM_NON_BLOCKING}), stream); });
}

using Clock = std::chrono::steady_clock;

// It opens by itself, since a binding may be waiting for the stream.
std::atomic<Clock::time_point> gate_opens;

bool is_shut() { return Clock::now() < gate_opens.load(); }

void wait_at_gate(void* /*nothing*/) {
  while (is_shut()) usleep(200);
}

Result shut_gate(const Numbers& given) {
  gate_opens = Clock::now() + std::chrono::milliseconds(given[1]);
  return in_context([&] { return CU(cuLaunchHostFunc, stream_of(given[0]), wait_at_gate, nullptr); });
}

Result open_gate(const Numbers& /*none*/) {
  gate_opens = Clock::time_point();
  return 0;
}

Result queue_copy(const Numbers& given) {
  return in_context([&] {
    return CU(cuMemcpyDtoDAsync, CUdeviceptr{given[0]}, CUdeviceptr{given[1]}, std::size_t{given[2]},
              stream_of(given[3]));
  });
}

Result is_idle(const Numbers& stream) {
  const Result error = in_context([&] { return CU(cuStreamQuery, stream_of(stream[0])); });
  return error == -CUDA_ERROR_NOT_READY ? 0 : or_value(error, 1);
}

constexpr auto kRequests = std::to_array<Request>({
    {"started", has_started},
    {"start", start},
    {"attribute", attribute},
    {"total", total_memory},
    {"free", memory_info<true>},
    {"usable", memory_info<false>},
    {"current", current_context},
    {"depth", depth_of_stack},
    {"context", create_context},
    {"extent", extent},
    {"read", read_card},
    {"write", write_card},
    {"stream", create_stream},
    {"shut_gate", shut_gate},
    {"is_shut", [](const Numbers&) -> Result { return is_shut() ? 1 : 0; }},
    {"open_gate", open_gate},
    {"queue_copy", queue_copy},
    {"idle", is_idle},
});

}  // namespace

std::span<const Request> driver_requests() { return kRequests; }

}  // namespace lockstep::probe
