#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "backends/backend.hpp"
#include "backends/cuda/modules.hpp"

namespace lockstep::cuda {

// The buffers that the caller reads back, on the device.
class DeviceResults final : public Results {
 public:
  // `read` has the number of the buffer behind each result. Without a `digester` they cannot be digested.
  DeviceResults(Device& device, std::span<const Buffer> buffers, std::vector<std::size_t> read,
                const BuiltKernel* digester);
  DeviceResults(const DeviceResults&) = delete;
  DeviceResults& operator=(const DeviceResults&) = delete;
  ~DeviceResults() override;

  // 0 for a buffer that is not read back.
  [[nodiscard]] Handle address_of_buffer(std::size_t buffer) const;

  void read(std::size_t output, std::uint64_t offset, std::span<std::byte> into) override;
  std::vector<BlockDigest> digest(std::size_t output, std::uint64_t offset, std::uint64_t size,
                                  std::uint64_t count) override;
  [[nodiscard]] std::optional<InputChange> changed_input() const override { return change; }

  std::optional<InputChange> change;

 private:
  Device& device_;
  const BuiltKernel* digester_;
  std::vector<std::size_t> read_;
  std::map<std::size_t, std::pair<Owned, std::uint64_t>> buffers_;  // and their sizes
};

}  // namespace lockstep::cuda
