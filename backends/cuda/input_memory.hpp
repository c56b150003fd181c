#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backends/backend.hpp"
#include "backends/bindings/device.hpp"

namespace lockstep::cuda {

// The buffer of one input, and of any that alias it, on the device and between two guards.
class InputMemory {
 public:
  // The launch must outlive it.
  InputMemory(Device& device, const Program& program, const Launch& launch, std::size_t input);

  [[nodiscard]] Handle address() const { return buffer_.get() + pieces_.front().end(); }

  // Reads it back, and finds the first byte that the launch has changed. That is told as a change of `input`.
  [[nodiscard]] std::optional<InputChange> change() const;

  void give_back() { device_.give_back(buffer_); }

 private:
  // Bytes that belong at some offset in the buffer.
  struct Piece {
    std::uint64_t offset = 0;
    std::span<const std::byte> bytes;

    [[nodiscard]] std::uint64_t end() const { return offset + bytes.size(); }
  };

  void upload() const;
  [[nodiscard]] std::optional<InputChange> first_difference() const;

  Device& device_;
  std::size_t input_;
  bool may_change_;
  std::uint64_t first_element_;
  std::vector<Piece> pieces_;  // in order, with a guard at each end
  Owned buffer_;
};

}  // namespace lockstep::cuda
