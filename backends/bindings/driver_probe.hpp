#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "backends/bindings/binding.hpp"
#include "backends/bindings/caller.hpp"

namespace lockstep::bindings {

// Sets up a binding's process, and queries the driver from inside that process without using the binding, so
// that two of the binding's mistakes cannot cancel out. Each method throws NoResult if it cannot be done.
class DriverProbe {
 public:
  using Handle = cuda::Handle;

  // With no driver, a device's memory is the process's own.
  DriverProbe(Caller& caller, bool has_driver) : caller_(caller), has_driver_(has_driver) {}

  void reserve(std::uint64_t start, std::uint64_t size) { ask_process("reserve", {start, size}); }
  void limit_address_space(std::uint64_t headroom) { ask_process("limit", {headroom}); }
  void start_timer(std::uint64_t microseconds) { ask_process("timer", {microseconds}); }
  std::uint64_t ticks() { return ask_process("ticks"); }
  void hide_devices() { ask_driver("hide"); }
  std::uint64_t resident_bytes() { return ask_process("resident"); }
  std::uint64_t descriptors() { return ask_process("descriptors"); }

  bool driver_has_started() { return has_driver_ && ask_driver("started") != 0; }
  // The first error of starting the driver, making a context and allocating.
  cuda::Code start_driver();

  std::optional<int> attribute(int number);  // nothing, if the driver does not know it
  std::uint64_t total_memory() { return ask_driver("total"); }
  // The total that the driver gives beside what is free.
  std::uint64_t usable_memory() { return ask_driver("usable"); }
  std::uint64_t free_memory() { return ask_driver("free"); }

  Handle current_context() { return ask_driver("current"); }
  std::uint64_t context_depth() { return ask_driver("depth"); }
  Handle push_new_context() { return ask_driver("context"); }

  // The bytes from there to the end of its allocation, or 0 if it lies in none.
  std::uint64_t extent(Handle address) { return ask_driver("extent", {address}); }

  // Both wait for all queued work, and overwrite the start of the memory file.
  Bytes read(Handle address, std::uint64_t size);
  void write(Handle address, std::span<const std::byte> bytes);

  // A non-blocking stream: it and the default stream do not wait for each other.
  Handle create_stream() { return ask_driver("stream"); }
  bool is_idle(Handle stream) { return ask_driver("idle", {stream}) != 0; }
  void queue_copy(Handle to, Handle from, std::uint64_t size, Handle stream) {
    ask_driver("queue_copy", {to, from, size, stream});
  }

  // Holds up all that is queued on the stream from now on, for that long at most.
  void shut_gate(Handle stream, std::uint64_t milliseconds = 3000) {
    ask_driver("shut_gate", {stream, milliseconds});
  }
  bool gate_is_shut() { return ask_driver("is_shut") != 0; }
  void open_gate() { ask_driver("open_gate"); }

 private:
  using Numbers = std::initializer_list<std::uint64_t>;

  std::int64_t send(std::string_view word, Numbers numbers = {});
  std::uint64_t ask_process(std::string_view word, Numbers numbers = {});
  std::uint64_t ask_driver(std::string_view word, Numbers numbers = {});
  void require_driver() const;

  Caller& caller_;
  bool has_driver_;
};

}  // namespace lockstep::bindings
