#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backends/bindings/survey.hpp"
#include "base/system/process.hpp"
#include "harness/doctor/diagnosis.hpp"

namespace lockstep::doctor {

// A figure is missing if the driver would not give it.
struct Device {
  cuda::Card card;
  std::string pci;
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::uint64_t> multiprocessors;
  std::optional<std::uint64_t> clock_khz;
  std::optional<std::uint64_t> memory_clock_khz;
  std::optional<std::uint64_t> bus_bits;

  // The peak, with two transfers a cycle of the memory clock.
  [[nodiscard]] std::optional<std::uint64_t> bytes_per_second() const;
};

struct Driver {
  enum class State : std::uint8_t { Works, Absent, NoDevice, Fails };

  State state = State::Fails;
  std::string library;  // empty if none was loaded
  std::string found;    // "through LD_LIBRARY_PATH"
  std::string release;
  std::string kernel_module;
  cuda::Version version = 0;
  std::optional<int> code;  // cuInit's
  std::vector<Device> devices;
  std::size_t closed = 0;  // how many of them their compute mode keeps a process out of
  std::vector<Finding> findings;

  [[nodiscard]] bool is_closed() const { return closed != 0 && closed == devices.size(); }
  [[nodiscard]] cuda::Survey survey() const;
};

// Starts the driver at `libcuda`, or the system's if that is empty, in a watched child.
Driver examine_driver(const std::string& libcuda, Seconds limit);

}  // namespace lockstep::doctor
