#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "backends/bindings/driver_probe.hpp"
#include "backends/cuda/process_launcher.hpp"
#include "engine/check/check.hpp"

namespace lockstep::runtime {

using cuda::Code;
using cuda::Handle;
using cuda::kSuccess;

inline constexpr std::uint64_t kMiB = 1U << 20U;
inline constexpr std::uint64_t kGiB = 1U << 30U;

// More than any card has, and little once it is cut to 32 bits.
inline constexpr std::uint64_t kTooMuch = (std::uint64_t{1} << 46U) + 4096;

using Verbs = std::vector<std::string>;

// Throws NoResult where cases have no processes of their own.
ProcessLauncher& launcher_of(Check& check);

// Skips the case on a card that allows only one context.
void require_second_context(Check& check, std::string_view doing);

// One process that holds the binding. Nothing need be released, since the process ends with this object.
class Session {
 public:
  // Throws NoResult if the binding lacks one of the verbs.
  Session(Check& of, Verbs verbs);
  Session(Check& of, std::shared_ptr<bindings::Caller> process);

  // One in which the device is in use already.
  static Session with_context(Check& of, Verbs verbs);

  // The same, of a C program that calls the driver itself. No other session may be open meanwhile, since the
  // card may take only one process.
  static Session reference_with_context(Check& of);

  Check& check;
  std::shared_ptr<bindings::Caller> caller;
  std::unique_ptr<cuda::Binding> binding;
  bindings::DriverProbe probe;

  [[nodiscard]] std::string describe(Code code) const;

  // Throws NoResult unless `code` is success. `doing` completes "… failed".
  void require_success(Code code, std::string_view doing) const;
  static void require_success(const bindings::Reply& reply, std::string_view doing);

  // Lack of memory skips the case, unless a C program gets that much.
  [[nodiscard]] Handle allocate(std::uint64_t size) const;

  // Pseudo-random bytes, which differ from call to call and do not depend on the seed.
  Bytes noise(std::uint64_t size);

  // Each of these counts one judgement, and few callers need its outcome.
  // NOLINTBEGIN(modernize-use-nodiscard)
  bool expect_bytes(std::span<const std::byte> actual, std::span<const std::byte> expected,
                    std::string_view what, std::string_view detail = "") const;
  bool expect_refusal(Code code, const std::vector<Code>& right, std::string_view doing) const;
  // NOLINTEND(modernize-use-nodiscard)

  // Checks that bytes can be copied to newly allocated memory and back.
  void expect_working(std::string_view when);

 private:
  std::uint64_t drawn_ = 0;
};

// Where two runs of bytes first differ, or nothing.
std::string difference_between(std::span<const std::byte> actual, std::span<const std::byte> expected);

Bytes bytes_from(std::uint64_t stream, std::uint64_t size);

// Other jobs on the card move its free memory, so a failure that rests on it counts only if it recurs.
// `attempt` says what is wrong, or nothing.
void expect_in_one_of_three(Check& check, const std::function<std::string()>& attempt);

struct Scenario {
  std::string_view id;  // after "runtime/"
  void (*run)(Check&);
  bool alone = false;  // it watches the card's memory, or takes much of it
  Tier tier = Tier::Quick;
};

// Each is in a file of its name.
std::vector<Scenario> start_scenarios();
std::vector<Scenario> query_scenarios();
std::vector<Scenario> argument_scenarios();
std::vector<Scenario> copy_scenarios();
std::vector<Scenario> model_scenarios();
std::vector<Scenario> memory_scenarios();
std::vector<Scenario> context_scenarios();
std::vector<Scenario> stream_scenarios();
std::vector<Scenario> error_scenarios();

}  // namespace lockstep::runtime
