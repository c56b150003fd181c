#include "backends/bindings/nvml.hpp"

#include <array>

namespace lockstep::cuda {

Nvml::Nvml() {
  try {
    library_.emplace("libnvidia-ml.so.1");
  } catch (const Error&) {
    return;
  }
  if (!call("nvmlInit_v2")) library_.reset();
}

std::string Nvml::uuid_of(Device device) const {
  std::array<char, 96> text{};
  return call("nvmlDeviceGetUUID", device, text.data(), unsigned{text.size() - 1}) ? text.data() : "";
}

std::vector<Nvml::Listed> Nvml::cards() const {
  std::vector<Listed> cards;
  unsigned count = 0;
  if (!call("nvmlDeviceGetCount_v2", &count)) return cards;
  for (unsigned index = 0; index < count; ++index) {
    Device device = nullptr;
    if (!call("nvmlDeviceGetHandleByIndex_v2", index, &device)) continue;  // as for another job's
    Listed& card = cards.emplace_back(Listed{uuid_of(device)});
    unsigned mode = 0;
    unsigned pending = 0;
    unsigned places = 0;
    card.is_in_mig_mode = call("nvmlDeviceGetMigMode", device, &mode, &pending) && mode != 0;
    if (!card.is_in_mig_mode || !call("nvmlDeviceGetMaxMigDeviceCount", device, &places)) continue;
    for (unsigned place = 0; place < places; ++place) {
      if (Device slice = nullptr; call("nvmlDeviceGetMigDeviceHandleByIndex", device, place, &slice))
        card.slices.push_back(uuid_of(slice));
    }
  }
  return cards;
}

}  // namespace lockstep::cuda
