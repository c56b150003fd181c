// Mistakes that bindings have made in start-up, lifetimes, queries and errors.

#include <unistd.h>

#include <array>
#include <atomic>

#include "backends/bindings/native.hpp"
#include "backends/cuda/faults/forwarding_binding.hpp"
#include "backends/cuda/faults/kinds.hpp"
#include "base/files.hpp"
#include "base/system/shared_library.hpp"

namespace lockstep::cuda {
namespace {

// By the symbol exactly as it is given.
template <class... Arguments>
Code call_driver(const char* symbol, Arguments... arguments) {
  const std::string chosen = environment("LOCKSTEP_LIBCUDA");
  return SharedLibrary(chosen.empty() ? kDefaultDriver : chosen)
      .call<int(Arguments...)>(symbol, kNotSupported, arguments...);
}

class CutsSizes final : public ForwardingBinding {
 public:
  using ForwardingBinding::ForwardingBinding;

  Code allocate(std::uint64_t size, Handle& address) override {
    return ForwardingBinding::allocate(static_cast<std::uint32_t>(size), address);
  }
};

class CallsOldSymbol final : public ForwardingBinding {
 public:
  using ForwardingBinding::ForwardingBinding;

  Code device_memory(int device, std::uint64_t& size) override {
    size = 0;
    return call_driver("cuDeviceTotalMem", &size, device);
  }
};

class TakesKilohertzForHertz final : public ForwardingBinding {
 public:
  using ForwardingBinding::ForwardingBinding;

  Code attribute(int device, Attribute which, int& value) override {
    constexpr int kClockRate = 13;
    const Code code = ForwardingBinding::attribute(device, which, value);
    if (static_cast<int>(which) == kClockRate) value /= 1000;
    return code;
  }
};

class Leaks final : public ForwardingBinding {
 public:
  using ForwardingBinding::ForwardingBinding;

  Code release(Handle address) override {
    return ++calls_ % 16 == 0 ? kSuccess : ForwardingBinding::release(address);
  }

 private:
  std::atomic<unsigned> calls_ = 0;
};

class ForgetsToPop final : public ForwardingBinding {
 public:
  using ForwardingBinding::ForwardingBinding;

  Code find_kernel(Handle module, const std::string& name, Handle& kernel) override {
    void* context = nullptr;
    call_driver("cuCtxGetCurrent", &context);
    call_driver("cuCtxPushCurrent_v2", context);
    if (const Code code = ForwardingBinding::find_kernel(module, name, kernel); code != kSuccess) return code;
    return call_driver("cuCtxPopCurrent_v2", &context);
  }
};

class SwallowsErrors final : public ForwardingBinding {
 public:
  using ForwardingBinding::ForwardingBinding;

  Code find_kernel(Handle module, const std::string& name, Handle& kernel) override {
    ForwardingBinding::find_kernel(module, name, kernel);
    return kSuccess;
  }
};

class HangsOnErrors final : public ForwardingBinding {
 public:
  using ForwardingBinding::ForwardingBinding;

  Code load_module(const std::string& image, Handle& module, std::string& log) override {
    const Code code = ForwardingBinding::load_module(image, module, log);
    if (code != kSuccess) pause();
    return code;
  }
};

class IgnoresStreams final : public ForwardingBinding {
 public:
  using ForwardingBinding::ForwardingBinding;

  Code launch(Handle kernel, const Configuration& how, std::span<const KernelArgument> arguments) override {
    return ForwardingBinding::launch(kernel, {how.grid, how.block, how.shared}, arguments);
  }
};

const auto kFaults = std::to_array<Fault>({
    {.name = "size-of-32-bits",
     .summary = "an allocation's size passes through an unsigned int",
     .wrap = wrap<CutsSizes>},
    {.name = "symbol-unversioned",
     .summary = "cuDeviceTotalMem is looked up without its _v2",
     .wrap = wrap<CallsOldSymbol>},
    {.name = "kilohertz-as-hertz",
     .summary = "the driver's clock rate is taken to be in Hz",
     .wrap = wrap<TakesKilohertzForHertz>},
    {.name = "release-leaks", .summary = "one release of memory in 16 does nothing", .wrap = wrap<Leaks>},
    {.name = "context-not-popped",
     .summary = "an early return on an error leaves a context pushed",
     .wrap = wrap<ForgetsToPop>},
    {.name = "error-swallowed",
     .summary = "looking for a kernel reports success whatever the driver says",
     .wrap = wrap<SwallowsErrors>},
    {.name = "failed-compile-hangs",
     .summary = "a module that does not compile keeps its caller waiting for ever",
     .wrap = wrap<HangsOnErrors>},
    {.name = "stream-ignored",
     .summary = "every launch goes to the default stream",
     .wrap = wrap<IgnoresStreams>},
});

}  // namespace

std::span<const Fault> runtime_faults() { return kFaults; }

}  // namespace lockstep::cuda
