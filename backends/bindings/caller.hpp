#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "backends/adapters/adapter_backend.hpp"

namespace lockstep::bindings {

using adapters::Reply;

struct Call {
  std::string verb;
  std::string keys;  // as members of a JSON object
};

// Sends the verbs of docs/binding-protocol.md to one process, one at a time.
class Caller {
 public:
  // Throws an Error if the process does not start, or is not what `target` says. `alive` follows each call.
  Caller(const adapters::Target& target, Seconds timeout, std::function<void()> alive = [] {});
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  ~Caller();

  [[nodiscard]] const adapters::Ready& ready() const { return connection_.ready(); }
  [[nodiscard]] bool has(std::string_view verb) const;

  // A verb that was not declared is unsupported. Throws NoResult from the moment that the process is lost.
  Reply call(const std::string& verb, const std::string& keys = "");

  // The replies to each thread's calls.
  std::vector<std::vector<Reply>> on_threads(const std::vector<std::vector<Call>>& threads);

  // All of the memory file, grown to at least `size` bytes.
  std::span<std::byte> memory(std::uint64_t size = 0) { return connection_.memory().reserve(size); }

  // Closes the channel. Throws NoResult unless the process then exits by itself with status 0.
  void expect_clean_exit();

  // Ends the process for breaking the protocol. In the message, `violation` follows the words "the adapter".
  [[noreturn]] void end_for_violation(std::string_view violation);

 private:
  std::string line_of(const Call& call);

  adapters::Connection connection_;
  Seconds timeout_;
  std::function<void()> alive_;
  std::uint64_t calls_ = 0;
  std::optional<NoResult> loss_;
};

}  // namespace lockstep::bindings
