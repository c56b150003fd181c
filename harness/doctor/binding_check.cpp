#include "harness/doctor/binding_check.hpp"

#include <algorithm>

#include "backends/bindings/device.hpp"
#include "backends/bindings/driver_probe.hpp"
#include "backends/bindings/remote.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep::doctor {
namespace {

using bindings::Reply;
using cuda::Handle;
using cuda::KernelArgument;

constexpr const char* kEcho = R"(.version 6.0
.target sm_30
.address_size 64
.visible .entry echo(.param .u64 to, .param .u32 given) {
  .reg .u64 address;
  .reg .u32 value;
  ld.param.u64 address, [to];
  ld.param.u32 value, [given];
  cvta.to.global.u64 address, address;
  st.global.u32 [address], value;
  ret;
}
)";

// One process of the adapter, for one claim.
struct Session {
  Session(const adapters::Target& target, Seconds timeout)
      : caller(std::make_shared<bindings::Caller>(target, timeout)),
        binding(bindings::remote_binding(caller, bindings::OnLoss::Throw)) {}

  void must(cuda::Code code, std::string_view verb) const {
    if (code == cuda::kSuccess) return;
    throw NoResult(code == cuda::kNotSupported ? NoResult::Kind::Unsupported : NoResult::Kind::Failed,
                   fmt::format("'{}' failed with {}", verb, cuda::describe(*binding, code)));
  }

  // The process's end gives it back.
  [[nodiscard]] Handle start_and_allocate(std::uint64_t size) const {
    Handle address = 0;
    must(binding->init(), "init");
    must(binding->use_device(0), "use_device");
    must(binding->allocate(size, address), "allocate");
    return address;
  }

  std::shared_ptr<bindings::Caller> caller;
  std::unique_ptr<cuda::Binding> binding;
};

void expect_kind(const Reply& reply, Reply::Kind kind) {
  constexpr std::array kNames{"done", "refused", "unsupported", "error"};
  if (reply.kind == kind) return;
  throw Error("it answered '{}'{}{}", kNames.at(static_cast<std::size_t>(reply.kind)),
              reply.message.empty() ? "" : ": ", reply.message);
}

void copies(const Session& session) {
  constexpr std::size_t kBytes = 3'000'001;  // too many for the memory file as it starts
  const Handle address = session.start_and_allocate(kBytes);
  const std::span<std::byte> file = session.caller->memory(2 * (kBytes + 3));
  const std::span<std::byte> sent = file.subspan(1, kBytes);
  const std::span<std::byte> back = file.subspan(kBytes + 4, kBytes);
  for (std::size_t i = 0; i < kBytes; ++i) sent[i] = static_cast<std::byte>(1 + (i % 251));
  session.must(session.binding->upload(address, sent), "upload");
  session.must(session.binding->download(back, address), "download");
  if (const auto wrong = std::ranges::mismatch(sent, back).in1; wrong != sent.end())
    throw Error("byte {} of {} did not come back", wrong - sent.begin(), kBytes);
}

void launches(const Session& session) {
  constexpr std::uint32_t kValue = 0x8142'2418;
  cuda::Binding& binding = *session.binding;
  const Handle address = session.start_and_allocate(sizeof kValue);
  Handle module = 0;
  Handle kernel = 0;
  std::string log;
  session.must(binding.load_module(kEcho, module, log), "load_module");
  session.must(binding.find_kernel(module, "echo", kernel), "find_kernel");
  const std::array arguments{KernelArgument{.kind = KernelArgument::Kind::Address, .bits = address},
                             KernelArgument{.type = Type::U32, .bits = kValue}};
  std::uint32_t echoed = 0;
  session.must(binding.upload(address, std::as_bytes(std::span(&echoed, 1))), "upload");
  session.must(binding.launch(kernel, {}, arguments), "launch");
  session.must(binding.synchronize(), "synchronize");
  session.must(binding.download(std::as_writable_bytes(std::span(&echoed, 1)), address), "download");
  if (echoed != kValue) throw Error("the kernel was to write {:#x}, and there is {:#x}", kValue, echoed);
}

void refuses(const Session& session) {
  Handle address = session.start_and_allocate(1);
  const cuda::Code code = session.binding->allocate((1ULL << 50U) + 1, address);
  if (code == cuda::kSuccess) throw Error("it answered 'done'");
  if (code != cuda::kOutOfMemory) session.must(code, "allocate");
}

void keeps_the_driver_for_later(const Session& session) {
  if (bindings::DriverProbe(*session.caller, true).driver_has_started())
    throw Error("the driver is started before 'init', so no start-up case can be set up");
}

void starts_threads(const Session& session) {
  const bindings::Call call{"of_a_later_release"};
  for (const std::vector<Reply>& replies : session.caller->on_threads({{call}, {call, call}})) {
    for (const Reply& reply : replies) expect_kind(reply, Reply::Kind::Unsupported);
  }
}

}  // namespace

void check_binding(const adapters::Target& target, Seconds timeout, const ClaimSink& tell) {
  const adapters::Ready& ready = target.ready;
  const auto check = [&](const std::string& claim, std::initializer_list<std::string_view> verbs,
                         const std::function<void(const Session&)>& steps) {
    const auto has = [&](std::string_view verb) { return std::ranges::count(ready.verbs, verb) != 0; };
    if (std::ranges::all_of(verbs, has))
      try_claim(tell, claim, [&] { steps(Session(target, timeout)); }, true);
  };

  try_claim(tell, "it declares only verbs and features that the protocol has", [&] {
    if (!ready.unknown.empty()) throw Error("{}", first_lines(join(ready.unknown, "\n"), 8));
  });
  try_claim(tell, "it calls an unknown verb unsupported, and ignores an unknown key", [&] {
    adapters::Connection connection(target.command, timeout);
    const char* line = R"({"later":{"id":[2,"}"]},"size":1048576,"id":1,"kind":"of_a_later_release"})";
    expect_kind(connection.call(line, 1, "of_a_later_release"), Reply::Kind::Unsupported);
  });
  check("it exits when its channel closes", {},
        [](const Session& session) { session.caller->expect_clean_exit(); });
  check("it answers for each call of each new thread", {"threads"}, starts_threads);
  check("it serves from the child of a fork, and exits with it", {"fork"}, [](const Session& session) {
    expect_kind(session.caller->call("fork"), Reply::Kind::Done);
    session.caller->expect_clean_exit();
  });
  if (target.command.card.empty()) return;
  check("it calls the probe, and has not started the driver yet", {"probe"}, keeps_the_driver_for_later);
  check("it refuses a petabyte with CUDA's code", {"init", "use_device", "allocate"}, refuses);
  check("it copies at odd offsets, and follows the memory file as it grows",
        {"init", "use_device", "allocate", "upload", "download"}, copies);
  check("it runs a kernel",
        {"init", "use_device", "allocate", "upload", "download", "load_module", "find_kernel", "launch",
         "synchronize"},
        launches);
}

}  // namespace lockstep::doctor
