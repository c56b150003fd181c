#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/system/shared_library.hpp"

namespace lockstep::cuda {

// NVIDIA's management library. It comes with the driver and its header with only some toolkits, so callers
// give its few types themselves.
class Nvml {
 public:
  using Device = void*;

  struct Listed {
    std::string uuid;
    bool is_in_mig_mode = false;
    std::vector<std::string> slices;
  };

  Nvml();
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml() { static_cast<void>(call("nvmlShutdown")); }

  [[nodiscard]] bool is_there() const { return library_.has_value(); }

  // Whether the function is there, and succeeds.
  template <class... Arguments>
  [[nodiscard]] bool call(const char* symbol, Arguments... arguments) const {
    return library_ && library_->call<int(Arguments...)>(symbol, -1, arguments...) == 0;
  }

  // Whatever CUDA_VISIBLE_DEVICES says.
  [[nodiscard]] std::vector<Listed> cards() const;

 private:
  [[nodiscard]] std::string uuid_of(Device device) const;

  std::optional<SharedLibrary> library_;
};

}  // namespace lockstep::cuda
