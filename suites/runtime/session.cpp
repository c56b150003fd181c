#include "suites/runtime/session.hpp"

#include <algorithm>
#include <utility>

#include "backends/bindings/device.hpp"
#include "backends/bindings/remote.hpp"
#include "base/digest.hpp"

namespace lockstep::runtime {
namespace {

using enum NoResult::Kind;

Verbs joined(Verbs verbs, const Verbs& more) {
  verbs.insert(verbs.end(), more.begin(), more.end());
  return verbs;
}

[[noreturn]] void refuse(Code code, std::string_view doing, const std::string& said) {
  if (code == cuda::kNotSupported) throw NoResult(Unsupported, fmt::format("{}: {}", doing, said));
  // Other jobs cause the first two, and a container the others. `start/none/plain` tells if they did not.
  const bool is_the_machines = code == cuda::kOutOfMemory || code == cuda::kDeviceUnavailable ||
                               code == cuda::kNoJitCompiler || code == cuda::kJitDisabled;
  throw NoResult(is_the_machines ? Skipped : Failed, fmt::format("{} failed with {}", doing, said));
}

// Whether a C program gets that much now, beside all that the binding holds.
bool has_room_for(const Session& session, std::uint64_t size) {
  Check& check = session.check;
  if (!launcher_of(check).has_driver() || bindings::DriverProbe(*session.caller, true).free_memory() < size)
    return false;
  require_second_context(check, fmt::format("asking whether a C program is refused {} bytes too", size));
  const Session reference(check, launcher_of(check).start_reference());
  cuda::Binding& driver = *reference.binding;
  Handle address = 0;
  return driver.init() == kSuccess && driver.use_device(0) == kSuccess &&
         driver.allocate(size, address) == kSuccess && driver.release(address) == kSuccess;
}

}  // namespace

ProcessLauncher& launcher_of(Check& check) {
  ProcessLauncher* launcher = check.context().setup.launcher;
  if (launcher == nullptr)
    throw NoResult(Unsupported, "this backend cannot be started in a process of its own");
  return *launcher;
}

void require_second_context(Check& check, std::string_view doing) {
  if (launcher_of(check).is_exclusive())
    throw NoResult(
        Skipped, fmt::format("{} takes a second context, and the card is in exclusive-process mode", doing));
}

Session::Session(Check& of, Verbs verbs)
    : Session(of, launcher_of(of).start(joined(std::move(verbs), {"probe"}))) {}

Session::Session(Check& of, std::shared_ptr<bindings::Caller> process)
    : check(of),
      caller(std::move(process)),
      binding(bindings::remote_binding(caller, bindings::OnLoss::Throw)),
      probe(*caller, launcher_of(of).has_driver()) {}

Session Session::with_context(Check& of, Verbs verbs) {
  Session session(of, joined(std::move(verbs), {"init", "use_device"}));
  session.require_success(session.binding->init(), "starting");
  session.require_success(session.binding->use_device(0), "choosing the device");
  return session;
}

Session Session::reference_with_context(Check& of) {
  Session session(of, launcher_of(of).start_reference());
  session.require_success(session.binding->init(), "starting the driver itself");
  session.require_success(session.binding->use_device(0), "choosing the device");
  return session;
}

std::string Session::describe(Code code) const {
  return code == kSuccess ? "success" : cuda::describe(*binding, code);
}

void Session::require_success(Code code, std::string_view doing) const {
  if (code != kSuccess)
    refuse(code, doing, code == cuda::kNotSupported ? binding->error_name(code) : describe(code));
}

void Session::require_success(const bindings::Reply& reply, std::string_view doing) {
  const Code code = bindings::code_of(reply);
  if (code == kSuccess) return;
  const bool has_code = reply.kind == bindings::Reply::Kind::Refused;
  refuse(code, doing, has_code ? fmt::format("error {} ({})", code, reply.name) : reply.message);
}

Handle Session::allocate(std::uint64_t size) const {
  Handle address = 0;
  const std::string doing = fmt::format("allocating {} bytes", size);
  Code code = binding->allocate(size, address);
  for (int refusals = 1; code == cuda::kOutOfMemory && has_room_for(*this, size); ++refusals) {
    if (refusals == 3)
      throw NoResult(Failed, fmt::format("{} gave {}, where a C program gets them", doing, describe(code)));
    code = binding->allocate(size, address);
  }
  require_success(code, doing);
  return address;
}

Bytes Session::noise(std::uint64_t size) { return bytes_from(random_of(check.id(), 0, drawn_++), size); }

bool Session::expect_bytes(std::span<const std::byte> actual, std::span<const std::byte> expected,
                           std::string_view what, std::string_view detail) const {
  const std::string where = difference_between(actual, expected);
  return check.expect_true(where.empty(), fmt::format("{} gave the wrong bytes\n{}{}{}", what, detail,
                                                      detail.empty() ? "" : ": ", where));
}

bool Session::expect_refusal(Code code, const std::vector<Code>& right, std::string_view doing) const {
  if (code == cuda::kNotSupported) require_success(code, doing);
  return check.expect_true(
      std::ranges::count(right, code) != 0,
      fmt::format("{} gave {}, not error {}", doing, describe(code), fmt::join(right, " or ")));
}

void Session::expect_working(std::string_view when) {
  const Bytes sent = noise(4099);
  Bytes back(sent.size());
  Handle address = 0;
  Code code = binding->allocate(sent.size(), address);
  if (code == kSuccess) code = binding->upload(address, sent);
  if (code == kSuccess) code = binding->download(back, address);
  if (code == cuda::kNotSupported) require_success(code, "a copy");
  if (!check.expect_true(code == kSuccess,
                         fmt::format("{}, new memory could not be used: {}", when, describe(code))))
    return;
  expect_bytes(back, sent, fmt::format("{}, a copy there and back", when));
  expect_bytes(probe.read(address, sent.size()), sent, fmt::format("{}, a copy to the device", when));
}

std::string difference_between(std::span<const std::byte> actual, std::span<const std::byte> expected) {
  const auto [got, right] = std::ranges::mismatch(actual, expected);
  if (got == actual.end() || right == expected.end())
    return actual.size() == expected.size() ? "" : "their sizes differ";
  return fmt::format("byte {} is {:#04x}, not {:#04x}", got - actual.begin(), static_cast<unsigned>(*got),
                     static_cast<unsigned>(*right));
}

Bytes bytes_from(std::uint64_t stream, std::uint64_t size) {
  Bytes bytes(size);
  for (std::uint64_t n = 0; n < size; ++n) bytes[n] = static_cast<std::byte>(random_bits(stream, n));
  return bytes;
}

void expect_in_one_of_three(Check& check, const std::function<std::string()>& attempt) {
  std::string wrong = attempt();
  for (int n = 1; n < 3 && !wrong.empty(); ++n) wrong = attempt();
  check.expect_true(wrong.empty(), wrong);
}

}  // namespace lockstep::runtime
