#pragma once

#include <vector>

#include "backends/bindings/binding.hpp"

// NOLINTBEGIN(readability-identifier-naming): CUDA's
struct CUstream_st;
struct CUevent_st;
// NOLINTEND(readability-identifier-naming)

// What the bindings that run inside this process have in common.
namespace lockstep::cuda {

template <class Pointer>
Pointer from_handle(Handle handle) {
  return reinterpret_cast<Pointer>(handle);  // NOLINT(performance-no-int-to-ptr): handles are opaque
}

inline Handle to_handle(const void* pointer) { return reinterpret_cast<Handle>(pointer); }

inline Handle to_handle(unsigned long long number) { return number; }

// The driver and the runtime share these types.
inline CUstream_st* stream_of(Handle stream) { return from_handle<CUstream_st*>(stream); }
inline CUevent_st* event_of(Handle event) { return from_handle<CUevent_st*>(event); }

// For a verb that gives its result through a pointer.
template <class Native>
Code into_handle(Handle& handle, const auto& verb) {
  Native made{};
  const Code code = verb(&made);
  handle = to_handle(made);
  return code;
}

// The array of pointers to values that a launch takes. On a little-endian host a value starts at its Bits.
inline std::vector<void*> pointers_to(std::span<const KernelArgument> arguments) {
  std::vector<void*> pointers;
  pointers.reserve(arguments.size());
  for (const KernelArgument& argument : arguments) {
    const void* value =
        argument.whole ? static_cast<const void*>(argument.whole->bytes.data()) : &argument.bits;
    pointers.push_back(const_cast<void*>(value));
  }
  return pointers;
}

// Where the driver's library is when --libcuda does not say.
inline constexpr const char* kDefaultDriver = "libcuda.so.1";

// Each throws an Error if its library cannot be loaded.
std::unique_ptr<Binding> driver_binding(const std::string& libcuda);
std::unique_ptr<Binding> runtime_binding(const std::string& libcuda, const std::string& libcudart);

// Runs modules that were built for the CPU. It writes them to `folder` in order to load them.
std::unique_ptr<Binding> host_binding(const std::string& folder);

}  // namespace lockstep::cuda
