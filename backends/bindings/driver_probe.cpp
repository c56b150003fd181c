#include "backends/bindings/driver_probe.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "backends/bindings/probe/requests.hpp"

namespace lockstep::bindings {

using enum NoResult::Kind;

std::int64_t DriverProbe::send(std::string_view word, Numbers numbers) {
  const Reply reply =
      caller_.call("probe", fmt::format(R"("request":"{} {}")", word, fmt::join(numbers, " ")));
  if (reply.kind == Reply::Kind::Unsupported) throw NoResult(Unsupported, reply.message);
  if (reply.kind != Reply::Kind::Done) throw NoResult(Failed, "the verb 'probe' failed: " + reply.message);
  if (!reply.whole) caller_.end_for_violation("answered 'probe' without a whole number");
  if (*reply.whole <= -probe::kSystemError) {
    throw NoResult(Skipped,
                   fmt::format("this system does not let the process be set up ({}): {}", word,
                               std::strerror(static_cast<int>(-*reply.whole - probe::kSystemError))));
  }
  return *reply.whole;
}

std::uint64_t DriverProbe::ask_process(std::string_view word, Numbers numbers) {
  const std::int64_t answer = send(word, numbers);
  if (answer >= 0) return static_cast<std::uint64_t>(answer);
  const std::string message =
      fmt::format("the driver itself, asked for '{}' in the binding's process, gave error {}", word, -answer);
  if (-answer == cuda::kNotSupported) throw NoResult(Unsupported, message);
  throw NoResult(-answer == cuda::kOutOfMemory ? Skipped : Failed, message);
}

void DriverProbe::require_driver() const {
  if (!has_driver_) throw NoResult(Unsupported, "there is no driver on the CPU");
}

std::uint64_t DriverProbe::ask_driver(std::string_view word, Numbers numbers) {
  require_driver();
  return ask_process(word, numbers);
}

cuda::Code DriverProbe::start_driver() {
  return has_driver_ ? static_cast<cuda::Code>(-send("start")) : cuda::kSuccess;
}

std::optional<int> DriverProbe::attribute(int number) {
  require_driver();
  const std::int64_t answer = send("attribute", {static_cast<std::uint64_t>(number)});
  return answer < 0 ? std::nullopt : std::optional(static_cast<int>(answer));
}

Bytes DriverProbe::read(Handle address, std::uint64_t size) {
  const std::span<std::byte> file = caller_.memory(size).first(size);
  ask_process(has_driver_ ? "read" : "read_host", {address, size});
  return {file.begin(), file.end()};
}

void DriverProbe::write(Handle address, std::span<const std::byte> bytes) {
  std::ranges::copy(bytes, caller_.memory(bytes.size()).begin());
  ask_process(has_driver_ ? "write" : "write_host", {address, bytes.size()});
}

}  // namespace lockstep::bindings
