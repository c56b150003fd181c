// Work that is held up behind a gate shows what else waits for it. So no race decides a verdict.

#include <algorithm>
#include <chrono>
#include <thread>

#include "suites/runtime/echo.hpp"

namespace lockstep::runtime {
namespace {

constexpr std::uint64_t kSize = 4096;

// Three buffers. Behind the gate, the driver itself copies the first to the second.
struct Relay {
  Session& session;
  Handle first;
  Handle second;
  Handle third;
  Bytes baton;

  void hold_up(Handle stream) {
    baton = session.noise(kSize);
    session.probe.write(first, baton);
    for (const Handle buffer : {second, third}) session.probe.write(buffer, session.noise(kSize));
    session.probe.shut_gate(stream);
    session.probe.queue_copy(second, first, kSize, stream);
  }

  // Work that went to another stream has time to finish first.
  void let_go() const {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    if (!session.probe.gate_is_shut())
      session.check.note("the caller was kept waiting for work that it had only queued");
    session.probe.open_gate();
  }

  void expect(Handle buffer, std::span<const std::byte> right, std::string_view what) const {
    const std::string where = difference_between(session.probe.read(buffer, right.size()), right);
    session.check.expect_true(where.empty(),
                              fmt::format("{} was not ordered with earlier work\n{}", what, where));
  }
};

Relay relay_in(Session& session) {
  return {session, session.allocate(kSize), session.allocate(kSize), session.allocate(kSize)};
}

void on_the_callers_stream(Check& check) {
  Session session = Session::with_context(check, with_kernel_verbs());
  cuda::Binding& binding = *session.binding;
  Relay relay = relay_in(session);
  const Handle stream = session.probe.create_stream();
  const Handle kernel = Echoes(session).kernel_for("u8");
  // A kernel's first launch loads it, which may wait for every stream.
  session.require_success(binding.launch(kernel, {.stream = stream}, counting_into(relay.third)),
                          "a launch on a stream");
  relay.hold_up(stream);
  session.require_success(binding.launch(kernel, {.stream = stream}, counting_into(relay.second)),
                          "a launch on a stream");
  relay.let_go();
  relay.expect(relay.second, kCounted, "a launch on the caller's stream");
  if (session.caller->has("copy_async")) {
    relay.hold_up(stream);
    session.require_success(binding.copy_async(relay.third, relay.second, kSize, stream),
                            "a copy on a stream");
    relay.let_go();
    relay.expect(relay.third, relay.baton, "a copy on the caller's stream");
  }
}

// The gate is left to open by itself.
void waiting(Check& check) {
  Session session = Session::with_context(check, {"synchronize_stream", "synchronize"});
  const Handle stream = session.probe.create_stream();
  const auto expect_done = [&](const std::function<Code()>& wait, std::string_view doing) {
    session.probe.shut_gate(stream, 200);
    session.require_success(wait(), doing);
    check.expect_true(session.probe.is_idle(stream),
                      fmt::format("{} came back before the work was done", doing));
    session.probe.open_gate();
  };
  expect_done([&] { return session.binding->synchronize_stream(stream); }, "waiting for a stream");
  expect_done([&] { return session.binding->synchronize(); }, "waiting for the device");
  if (Handle event = 0; session.caller->has("record_event") && session.caller->has("synchronize_event") &&
                        session.binding->create_event(event) == kSuccess) {
    expect_done(
        [&] {
          session.require_success(session.binding->record_event(event, stream), "recording an event");
          return session.binding->synchronize_event(event);
        },
        "waiting for an event");
  }
}

void events(Check& check) {
  Session session =
      Session::with_context(check, {"allocate", "create_stream", "copy_async", "create_event", "record_event",
                                    "wait_event", "query_event", "synchronize_event"});
  cuda::Binding& binding = *session.binding;
  Relay relay = relay_in(session);
  std::array<Handle, 2> streams{};
  std::array<Handle, 2> marks{};
  for (Handle& stream : streams) session.require_success(binding.create_stream(stream), "making a stream");
  for (Handle& mark : marks) session.require_success(binding.create_event(mark), "making an event");

  const auto began = std::chrono::steady_clock::now();
  session.require_success(binding.record_event(marks[0], streams[0]), "recording an event");
  session.require_success(binding.synchronize_event(marks[0]), "waiting for an event");
  relay.hold_up(streams[0]);
  session.require_success(binding.record_event(marks[1], streams[0]), "recording an event");
  const Code early = binding.query_event(marks[1]);
  const bool was_held = session.probe.gate_is_shut();
  if (was_held)
    session.expect_refusal(early, {cuda::kNotReady}, "asking after an event that had not happened");
  session.require_success(binding.wait_event(marks[1], streams[1]), "making a stream wait for an event");
  session.require_success(binding.copy_async(relay.third, relay.second, kSize, streams[1]),
                          "a copy on a stream");
  relay.let_go();
  session.require_success(binding.synchronize_event(marks[1]), "waiting for an event");
  const std::chrono::duration<double, std::milli> most = std::chrono::steady_clock::now() - began;
  session.require_success(binding.query_event(marks[1]), "asking after an event that had happened");
  relay.expect(relay.third, relay.baton, "a copy behind an event");

  if (!session.caller->has("elapsed") || !was_held) return;
  double got = 0;
  session.require_success(binding.elapsed(marks[0], marks[1], got), "asking for the time between events");
  // These bounds hold on any machine, however slow: they are there to catch a wrong unit.
  check.expect_true(got >= 25 && got <= 2 * most.count(),
                    fmt::format("the time between two events is wrong\nit is {} ms, not from 50 to {:.0f}",
                                got, most.count()));
}

void library_on_the_callers_stream(Check& check) {
  Session session(check, {"pool_allocate", "invert"});
  const auto array = [&] {
    const bindings::Reply reply = session.caller->call("pool_allocate", fmt::format(R"("bytes":{})", kSize));
    Session::require_success(reply, "making an array");
    return static_cast<Handle>(reply.whole.value_or(0));
  };
  Relay relay{session, array(), array(), array()};
  const Handle stream = session.probe.create_stream();
  const std::string keys = fmt::format(R"("to":{},"from":{},"stream":{})", relay.third, relay.second, stream);
  // The first compiles its kernel.
  Session::require_success(session.caller->call("invert", keys), "an operation on a stream");
  relay.hold_up(stream);
  Session::require_success(session.caller->call("invert", keys), "an operation on a stream");
  relay.let_go();
  for (std::byte& byte : relay.baton) byte = ~byte;
  relay.expect(relay.third, relay.baton, "an operation on the caller's stream");
}

}  // namespace

std::vector<Scenario> stream_scenarios() {
  return {{"stream/none/order", on_the_callers_stream},
          {"stream/none/wait", waiting},
          {"stream/none/events", events},
          {"stream/u8/library", library_on_the_callers_stream}};
}

}  // namespace lockstep::runtime
