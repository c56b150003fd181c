// Starting the driver in a process that has been made hard for it.

#include <algorithm>
#include <optional>

#include "suites/runtime/session.hpp"

namespace lockstep::runtime {
namespace {

using SetUp = void (*)(Session&);

constexpr std::uint64_t kTiB = kGiB << 10U;

// A binding may put starting off until it is needed, so its first error may come from any of these.
Code first_error(Session& session) {
  Handle address = 0;
  Code code = session.binding->init();
  if (code == kSuccess) code = session.binding->use_device(0);
  return code == kSuccess ? session.binding->allocate(1, address) : code;
}

Session unstarted(Check& check, Verbs verbs) {
  verbs.insert(verbs.end(), {"init", "use_device", "allocate", "upload", "download"});
  return {check, verbs};
}

struct Refusal {
  Code code;
  std::string text;
  Code within;  // what the driver itself then gives in that process
};

std::optional<Refusal> refusal_to_start(Check& check, SetUp set_up, const Verbs& verbs) {
  Session session = unstarted(check, verbs);
  if (set_up != nullptr && session.probe.driver_has_started())
    throw NoResult(NoResult::Kind::Unsupported, "the driver is started before the process can be set up");
  if (set_up != nullptr) set_up(session);
  const Code got = first_error(session);
  if (got == cuda::kNotSupported) session.require_success(got, "starting");
  if (got != kSuccess) return Refusal{got, session.describe(got), session.probe.start_driver()};
  session.expect_working("after starting");
  return std::nullopt;
}

// What is wrong with how the binding starts after `set_up`, if there is one, or nothing. What is right
// depends on the driver, so a process that calls it directly is asked too.
std::string fault_in_starting(Check& check, SetUp set_up, const Verbs& verbs) {
  const std::optional<Refusal> got = refusal_to_start(check, set_up, verbs);
  if (!got) return "";
  Session reference(check, launcher_of(check).start_reference());
  if (set_up != nullptr) set_up(reference);
  const Code right = first_error(reference);
  if (set_up == nullptr) reference.require_success(right, "starting the driver itself");
  if (right != kSuccess && (got->code == right || got->code == got->within)) {
    check.note("the driver refuses, and the binding passes on its " + got->text);
    return "";
  }
  const char* hint =
      "\nthe driver itself refuses in the binding's process; `lockstep doctor -- COMMAND` may say why";
  return fmt::format("starting gave {}, where a C program gets {}{}", got->text, reference.describe(right),
                     got->within == got->code ? hint : "");
}

void start_after(Check& check, SetUp set_up, const Verbs& verbs = {}) {
  expect_in_one_of_three(check, [&] { return fault_in_starting(check, set_up, verbs); });
}

void fork_now(Session& session) { Session::require_success(session.caller->call("fork"), "forking"); }

void start_and_fork(Session& session) {
  session.require_success(first_error(session), "starting");
  fork_now(session);
}

void with_a_timer(Check& check) {
  Session session = unstarted(check, {"release", "synchronize"});
  session.probe.start_timer(1000);
  session.require_success(first_error(session), "starting while a timer fires");
  // It goes on until the timer has had its chances, however fast the binding is.
  for (int round = 0; round < 1000 && (round < 20 || session.probe.ticks() < 50) && !check.failed();
       ++round) {
    session.expect_working("while a timer fires");
    session.require_success(session.binding->release(session.allocate(4 * kMiB)),
                            "releasing while a timer fires");
    session.require_success(session.binding->synchronize(), "waiting while a timer fires");
  }
  if (session.probe.ticks() == 0)
    throw NoResult(NoResult::Kind::Unsupported,
                   "the process blocks SIGALRM, so the timer interrupted nothing");
}

void on_many_threads(Check& check) {
  Session session = unstarted(check, {"threads"});
  const std::vector<bindings::Call> calls{
      {"init"}, {"use_device", R"("device":0)"}, {"allocate", R"("bytes":256)"}};
  std::vector<std::int64_t> addresses;
  for (const std::vector<bindings::Reply>& answers : session.caller->on_threads(std::vector(16, calls))) {
    for (std::size_t n = 0; n < calls.size(); ++n)
      Session::require_success(answers[n], calls[n].verb + " on one of 16 threads");
    addresses.push_back(answers.back().whole.value_or(0));
  }
  std::ranges::sort(addresses);
  check.expect_true(addresses[0] != 0 && std::ranges::adjacent_find(addresses) == addresses.end(),
                    "threads that allocated at once did not each get memory of their own");
  session.require_success(session.binding->use_device(0), "choosing the device");
  session.expect_working("after threads had started the driver");
}

// Destructors and finalizers then run after the driver has shut down.
void exit_with_things_held(Check& check) {
  Session session = Session::with_context(check, {"allocate", "upload", "download"});
  session.expect_working("after starting");
  for (const char* verb : {"create_stream", "create_event"}) static_cast<void>(session.caller->call(verb));
  session.caller->expect_clean_exit();
}

}  // namespace

std::vector<Scenario> start_scenarios() {
  return {
      {"start/none/plain", [](Check& it) { start_after(it, nullptr); }},
      {"start/none/reserved-low",
       [](Check& it) { start_after(it, [](Session& in) { in.probe.reserve(0x2'0000'0000, kTiB); }); }},
      {"start/none/reserved-high",
       [](Check& it) { start_after(it, [](Session& in) { in.probe.reserve(0x42'0000'0000, kTiB); }); }},
      {"start/none/limit-tight",
       [](Check& it) { start_after(it, [](Session& in) { in.probe.limit_address_space(2 * kGiB); }); }},
      {"start/none/limit-ample",
       [](Check& it) { start_after(it, [](Session& in) { in.probe.limit_address_space(32 * kGiB); }); }},
      {"start/none/no-device",
       [](Check& it) { start_after(it, [](Session& in) { in.probe.hide_devices(); }); }},
      {"start/none/fork-before", [](Check& it) { start_after(it, fork_now, {"fork"}); }},
      {"start/none/fork-after", [](Check& it) { start_after(it, start_and_fork, {"fork"}); }},
      {"start/none/threads", on_many_threads},
      {"start/none/timer", with_a_timer},
      {"start/none/exit", exit_with_things_held},
  };
}

}  // namespace lockstep::runtime
