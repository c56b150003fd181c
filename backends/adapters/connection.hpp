#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "backends/adapters/command.hpp"
#include "backends/adapters/protocol.hpp"
#include "backends/backend.hpp"
#include "base/files.hpp"
#include "base/system/process.hpp"

namespace lockstep::adapters {

// A file in memory with no name but its descriptor's, so that not even a kill can leave it behind.
class MemoryFile {
 public:
  MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }

  // All of it, grown to at least `size` bytes. Earlier spans may be left dangling.
  std::span<std::byte> reserve(std::uint64_t size);

 private:
  int descriptor_;
  std::span<std::byte> mapped_;
};

// One adapter process. It must be used, and end, within the life of the thread that made it.
class Connection {
 public:
  // Waits until the adapter is ready. Throws an Error that says why it never was.
  Connection(const Command& command, Seconds timeout);

  [[nodiscard]] const Ready& ready() const { return ready_; }
  [[nodiscard]] MemoryFile& memory() { return memory_; }

  // Throws NoResult if the adapter dies, stays silent or breaks the protocol. It has then been ended.
  Response ask(const std::string& line, std::uint64_t id, Asked asked = Asked::Outputs);

  // The same for a verb.
  Reply call(const std::string& line, std::uint64_t id, std::string_view verb);

  // Closes the channel. False if the adapter did not then exit in time.
  bool hang_up(Seconds limit);

  // Ends it, unless it has ended.
  Exit stop() { return process_.stop(); }

  // The same, and says why with the last that it printed. `cause` follows the words "the adapter".
  [[nodiscard]] NoResult end(NoResult::Kind kind, std::string_view cause);

 private:
  std::string next_line(std::string_view awaited);

  Seconds timeout_;
  std::optional<TemporaryFolder> libraries_;  // gives a chosen driver its usual name
  MemoryFile memory_;
  Process process_;
  Ready ready_;
};

}  // namespace lockstep::adapters
