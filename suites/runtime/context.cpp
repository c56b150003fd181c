// A binding shares its thread's stack of contexts with whoever calls it.

#include "suites/runtime/echo.hpp"

namespace lockstep::runtime {
namespace {

class StackWatch {
 public:
  explicit StackWatch(Session& session) : scene_(session), found_(now()) {}

  // Ends the case if the stack has changed, since later calls would be blamed too.
  void after(std::string_view doing, Code /*whatever_it_gave*/ = kSuccess) {
    if (const auto left = now(); left != found_) {
      throw NoResult(
          NoResult::Kind::Failed,
          fmt::format("{} changed the stack of contexts\nit had {} on it and has {}, with {} on top", doing,
                      found_.second, left.second, left.first == found_.first ? "the same" : "another"));
    }
    scene_.check.expect_true(true, "");
  }

 private:
  std::pair<Handle, std::uint64_t> now() {
    return {scene_.probe.current_context(), scene_.probe.context_depth()};
  }

  Session& scene_;
  std::pair<Handle, std::uint64_t> found_;
};

// An early return on an error is where a pop goes missing, so each kind of call is also made to fail.
void use_under_watch(Session& session) {
  cuda::Binding& binding = *session.binding;
  StackWatch watch(session);
  Handle handle = 0;
  std::string log;
  Bytes bytes(64);
  int number = 0;
  std::uint64_t size = 0;
  watch.after("asking for an attribute", binding.attribute(0, cuda::Attribute::CapabilityMajor, number));
  watch.after("asking for free memory", binding.memory_info(size, size));
  const Handle address = session.allocate(bytes.size());
  watch.after("allocating");
  watch.after("an allocation that failed", binding.allocate(kTooMuch, handle));
  watch.after("a copy to the device", binding.upload(address, bytes));
  watch.after("a copy from the device", binding.download(bytes, address));
  watch.after("a fill", binding.fill(address, {}, bytes.size()));
  watch.after("loading a module that was refused", binding.load_module("no module", handle, log));
  const Echoes echoes(session);
  watch.after("loading a module");
  watch.after("looking for a kernel that is not there",
              binding.find_kernel(echoes.module(), "absent", handle));
  watch.after("a launch", binding.launch(echoes.kernel_for("u8"), {}, counting_into(address)));
  watch.after("waiting", binding.synchronize());
  if (binding.create_stream(handle) == kSuccess)
    watch.after("making and destroying a stream", binding.destroy_stream(handle));
  if (binding.create_event(handle) == kSuccess)
    watch.after("making and destroying an event", binding.destroy_event(handle));
  watch.after("unloading a module", binding.unload_module(echoes.module()));
  watch.after("releasing memory", binding.release(address));
}

void left_as_found(Check& check) {
  Session session = Session::with_context(check, with_kernel_verbs());
  // A binding may put off making its context current until it first needs it.
  static_cast<void>(session.allocate(1));
  use_under_watch(session);
}

void under_the_callers_context(Check& check) {
  Session session = Session::with_context(check, with_kernel_verbs());
  require_second_context(check, "calling from a context of one's own");
  static_cast<void>(session.allocate(1));
  session.probe.push_new_context();
  use_under_watch(session);
}

void push_and_pop(Check& check) {
  Session session = Session::with_context(
      check, {"create_context", "destroy_context", "push_context", "pop_context", "current_context"});
  require_second_context(check, "pushing one context on another");
  cuda::Binding& binding = *session.binding;
  const Handle first = session.probe.current_context();
  const std::uint64_t depth = session.probe.context_depth();
  const auto expect_top = [&](Handle right, std::uint64_t more, std::string_view doing) {
    Handle said = 0;
    session.require_success(binding.current_context(said), "asking for the current context");
    check.expect_true(
        session.probe.current_context() == right && session.probe.context_depth() == depth + more,
        fmt::format("{} left the wrong stack of contexts", doing));
    check.expect_true(said == session.probe.current_context(),
                      fmt::format("after {}, the binding's current context is not the driver's", doing));
  };
  Handle made = 0;
  Handle popped = 0;
  session.require_success(binding.create_context(0, made), "making a context");
  expect_top(made, 1, "making a context");
  session.require_success(binding.pop_context(popped), "popping a context");
  check.expect_true(popped == made && made != first,
                    "the context that was popped is not the one that was made");
  expect_top(first, 0, "popping a context");
  session.require_success(binding.push_context(made), "pushing a context");
  expect_top(made, 1, "pushing a context");
  session.require_success(binding.destroy_context(made), "destroying a context");
  expect_top(first, 0, "destroying the current context");
}

void from_a_new_thread(Check& check) {
  Session session =
      Session::with_context(check, {"threads", "allocate", "upload", "download", "synchronize"});
  const Bytes sent = session.noise(1024);
  const Handle address = session.allocate(sent.size());
  std::ranges::copy(sent, session.caller->memory().begin());
  const std::vector<bindings::Call> calls{
      {"use_device", R"("device":0)"},
      {"upload", fmt::format(R"("address":{},"offset":0,"bytes":{})", address, sent.size())},
      {"synchronize"}};
  const std::vector<bindings::Reply> answers = session.caller->on_threads({calls}).at(0);
  for (std::size_t n = 0; n < calls.size(); ++n)
    Session::require_success(answers[n], calls[n].verb + " on a new thread");
  session.expect_bytes(session.probe.read(address, sent.size()), sent, "a copy from a new thread");
  session.expect_working("after a thread that used the device had ended");
}

// Whatever the binding remembers of modules, streams or memory is void by then.
void after_a_reset(Check& check) {
  Session session = Session::with_context(check, with_kernel_verbs({"reset", "upload", "download"}));
  for (const char* when : {"before a reset", "after a reset", "after a second reset"}) {
    session.expect_working(when);
    const Handle address = session.allocate(4);
    session.probe.write(address, Bytes(4));
    session.require_success(
        session.binding->launch(Echoes(session).kernel_for("u8"), {}, counting_into(address)),
        fmt::format("a launch {}", when));
    session.expect_bytes(session.probe.read(address, 4), kCounted, fmt::format("a launch {}", when));
    session.require_success(session.binding->reset(), "a reset");
    session.require_success(session.binding->use_device(0), "choosing the device after a reset");
    check.expect_true(session.probe.extent(address) == 0, "memory outlived a reset");
  }
}

}  // namespace

std::vector<Scenario> context_scenarios() {
  return {{"context/none/left-as-found", left_as_found},
          {"context/none/callers-own", under_the_callers_context},
          {"context/none/push-pop", push_and_pop},
          {"context/none/new-thread", from_a_new_thread},
          {"context/none/reset", after_a_reset}};
}

}  // namespace lockstep::runtime
