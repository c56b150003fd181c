// Errors must arrive as the driver or the compiler gave them, and leave the binding usable.

#include <algorithm>
#include <cctype>

#include "backends/bindings/names.hpp"
#include "backends/bindings/remote.hpp"
#include "base/text.hpp"
#include "suites/runtime/echo.hpp"

namespace lockstep::runtime {
namespace {

constexpr Code kInvalidConfiguration = 9;
constexpr Code kInvalidDevice = 101;
constexpr Code kInvalidImage = 200;
constexpr Code kInvalidPtx = 218;
constexpr Code kNotFound = 500;

constexpr std::string_view kAbsent = "lockstep_absent";

// Languages spell constants their own way: OutOfMemory is CUDA_ERROR_OUT_OF_MEMORY.
std::string essence_of(std::string_view name) {
  std::string letters;
  for (const unsigned char c : name.substr(name.find_last_of(".:") + 1)) {
    if (std::isalnum(c) != 0) letters += static_cast<char>(std::tolower(c));
  }
  for (const std::string_view prefix : {"cuda", "error"}) {
    if (letters.starts_with(prefix)) letters.erase(0, prefix.size());
  }
  return letters;
}

void expect_name(Check& check, Code code, const std::string& name) {
  const std::vector<std::string> right = bindings::names_of_error(code);
  const auto is_same = [&](const std::string& one) { return essence_of(one) == essence_of(name); };
  check.expect_true(std::ranges::any_of(right, is_same),
                    fmt::format("error {} has the wrong name\nit is '{}', not {}", code, first_line(name),
                                join(right, " or ")));
}

// `right` has the driver's code and the runtime's.
void expect_error(Session& session, Code code, const std::vector<Code>& right, std::string_view doing) {
  if (code == cuda::kNotSupported) {
    session.check.note(fmt::format("the binding has no way of {}", doing));
  } else if (session.expect_refusal(code, right, doing) && session.binding->error_name(code) != "unnamed" &&
             launcher_of(session.check).has_driver()) {
    expect_name(session.check, code, session.binding->error_name(code));
  }
}

// What each kind of copy gives when it runs off the end of an allocation.
std::vector<std::pair<const char*, std::function<Code()>>> overruns_in(Session& session) {
  constexpr std::uint64_t kSize = 4 * kMiB;
  cuda::Binding& binding = *session.binding;
  const Handle start = session.allocate(kSize);
  const Handle end = start + kSize - 8;
  return {
      {"copying to the device past an allocation's end", [&, end] { return binding.upload(end, Bytes(64)); }},
      {"copying from the device past an allocation's end",
       [&, end] {
         Bytes bytes(64);
         return binding.download(bytes, end);
       }},
      {"copying within the device past an allocation's end",
       [&, start, end] { return binding.copy(end, start, 64); }},
      {"filling past an allocation's end", [&, end] { return binding.fill(end, {}, 64); }}};
}

// The C program to which a binding with those verbs is compared.
Session reference_for(Check& check, const Verbs& verbs) {
  launcher_of(check).require(verbs);
  if (!launcher_of(check).has_driver())
    throw NoResult(NoResult::Kind::Unsupported, "there is no driver on the CPU");
  return Session::reference_with_context(check);
}

std::size_t overruns_refused(Check& check, const Verbs& verbs) {
  Session reference = reference_for(check, verbs);
  const auto overruns = overruns_in(reference);
  std::size_t count = 0;
  while (count < overruns.size() && overruns[count].second() == cuda::kInvalidValue) ++count;
  return count;
}

// A driver need not refuse these, so the binding is asked only for what a C program is refused.
void overruns(Check& check) {
  const Verbs verbs{"allocate", "upload", "download"};
  const std::size_t refused = overruns_refused(check, verbs);
  Session session = Session::with_context(check, verbs);
  const auto ours = overruns_in(session);
  for (std::size_t n = 0; n < refused; ++n)
    expect_error(session, ours[n].second(), {cuda::kInvalidValue}, ours[n].first);
  if (refused < ours.size())
    check.note(fmt::format("the driver itself does not refuse {}", ours[refused].first));
}

void codes(Check& check) {
  Session session = Session::with_context(check, with_kernel_verbs({"upload", "download"}));
  cuda::Binding& binding = *session.binding;
  const Echoes echoes(session);
  const Handle address = session.allocate(4096);
  Handle handle = 0;
  expect_error(session, binding.find_kernel(echoes.module(), std::string(kAbsent), handle), {kNotFound},
               "looking for a kernel that is not there");
  expect_error(session, binding.allocate(kTooMuch, handle), {cuda::kOutOfMemory},
               "allocating more than any card has");
  if (launcher_of(check).has_driver()) {
    int value = 0;
    expect_error(session, binding.attribute(7, cuda::Attribute::CapabilityMajor, value), {kInvalidDevice},
                 "asking about a device that is not there");
    expect_error(session, binding.release(address + 256), {cuda::kInvalidValue},
                 "releasing an address that was never given");
    expect_error(
        session,
        binding.launch(echoes.kernel_for("u8"), {.block = {1U << 16U, 1, 1}}, counting_into(address)),
        {cuda::kInvalidValue, kInvalidConfiguration}, "launching a block of 65,536 threads");
  }
  // The runtime keeps its last error, and a binding may hand it to the next call.
  session.require_success(binding.launch(echoes.kernel_for("u8"), {}, counting_into(address)),
                          "a launch after errors that do not stick");
  session.expect_working("after errors that do not stick");
}

void names(Check& check) {
  const Session session = Session::with_context(check, {"error_name"});
  if (!launcher_of(check).has_driver())
    throw NoResult(NoResult::Kind::Unsupported, "there is no driver on the CPU");
  // All are older than CUDA 11, and the same in the driver and the runtime.
  for (const Code code : {1, 2, 3, 100, 101, 200, 209, 218, 400, 500, 600, 700, 701, 702, 719, 801, 999}) {
    const bindings::Reply reply = session.caller->call("error_name", fmt::format(R"("code":{})", code));
    Session::require_success(reply, "naming an error");
    expect_name(check, code, reply.text.value_or(""));
  }
}

// The first error that a trap gives, and the error of a later call.
std::array<Code, 2> errors_of_a_trap(Session& session) {
  Code first = session.binding->launch(Echoes(session).find("ls_trap"), {}, {});
  if (first == kSuccess) first = session.binding->synchronize();
  Handle address = 0;
  return {first, session.binding->allocate(1, address)};
}

void sticky(Check& check) {
  const Verbs verbs = with_kernel_verbs({"synchronize"});
  const auto [right_first, right_later] = [&] {
    Session reference = reference_for(check, verbs);
    return errors_of_a_trap(reference);
  }();
  Session session = Session::with_context(check, verbs);
  const auto [first, later] = errors_of_a_trap(session);
  expect_error(session, first, {right_first}, "running a kernel that traps");
  expect_error(session, later, {right_later}, "allocating after a kernel has trapped");
}

void bad_ptx(Check& check) {
  Session session = Session::with_context(check, with_kernel_verbs());
  const std::string ptx = fmt::format(
      ".version 6.0\n.target sm_50\n.address_size 64\n.visible .entry broken() {{\n  {};\n  ret;\n}}\n",
      kAbsent);
  Handle handle = 0;
  std::string log;
  Code code = session.binding->load_module(ptx, handle, log);
  // The runtime compiles a module only when one of its kernels is asked for.
  if (code == kSuccess) code = session.binding->find_kernel(handle, "broken", handle);
  if (code == cuda::kNoJitCompiler || code == cuda::kJitDisabled)
    session.require_success(code, "loading PTX");
  const bool has_driver = launcher_of(check).has_driver();
  expect_error(session, code, {has_driver ? kInvalidPtx : kInvalidImage},
               "loading PTX that does not compile");
  if (std::ranges::count(session.caller->ready().features, "load_log") != 0)
    check.expect_true(has_driver ? log.find(kAbsent) != std::string::npos : !log.empty(),
                      "the log of PTX that does not compile does not name its mistake\n" + log);
  const Handle address = session.allocate(4);
  session.probe.write(address, Bytes(4));
  session.require_success(
      session.binding->launch(Echoes(session).kernel_for("u8"), {}, counting_into(address)),
      "a launch after a module was refused");
  session.expect_bytes(session.probe.read(address, 4), kCounted, "a launch after a module was refused");
}

std::string kernel_calling(std::string_view callee) {
  return fmt::format("extern \"C\" __global__ void calls(int* at) {{ *at = {}(*at); }}\n", callee);
}

// Gives the log of a kernel that does not compile, and nothing for one that does.
using Compile = std::function<std::optional<std::string>(std::string_view callee)>;

void expect_compile_errors(Check& check, const Compile& compile) {
  const std::optional<std::string> log = compile(kAbsent);
  if (check.expect_true(log.has_value(), "a kernel that calls an unknown function compiled"))
    check.expect_true(log.value_or("").find(kAbsent) != std::string::npos,
                      "the log of a kernel that does not compile does not name its mistake\n" +
                          first_lines(log.value_or(""), 40));
  const std::optional<std::string> next = compile("abs");
  check.expect_true(!next, "a good kernel did not compile after a bad one\n" + next.value_or(""));
}

void bad_source_by_verb(Check& check) {
  const Session session = launcher_of(check).is_library() ? Session(check, {"compile"})
                                                          : Session::with_context(check, {"compile"});
  expect_compile_errors(check, [&](std::string_view callee) -> std::optional<std::string> {
    const std::string source = kernel_calling(callee);
    std::ranges::copy(std::as_bytes(std::span(source.c_str(), source.size() + 1)),
                      session.caller->memory().begin());
    const bindings::Reply reply = session.caller->call(
        "compile", fmt::format(R"("offset":0,"bytes":{},"callee":"{}")", source.size(), callee));
    if (reply.kind == bindings::Reply::Kind::Refused) return reply.message;
    Session::require_success(reply, "compiling");
    return std::nullopt;
  });
}

void bad_source(Check& check) {
  ProcessLauncher& launcher = launcher_of(check);
  if (!check.context().setup.is_built_in)
    throw NoResult(NoResult::Kind::Unsupported, "an adapter has no part in Lockstep's own compiling");
  expect_compile_errors(check, [&](std::string_view callee) -> std::optional<std::string> {
    try {
      launcher.compile(kernel_calling(callee));
      return std::nullopt;
    } catch (const NoResult& refusal) {
      if (refusal.kind != NoResult::Kind::Failed) throw;
      return refusal.what();
    }
  });
}

}  // namespace

std::vector<Scenario> error_scenarios() {
  // A trap goes into the system's log, and under MPS ends the card's other clients.
  return {{"error/none/codes", codes},
          {"error/none/overruns", overruns},
          {"error/none/names", names},
          {"error/none/sticky", sticky, true, Tier::Nightly},
          {"compile/none/ptx", bad_ptx},
          {"compile/i32/source", bad_source},
          {"compile/i32/adapter", bad_source_by_verb}};
}

}  // namespace lockstep::runtime
