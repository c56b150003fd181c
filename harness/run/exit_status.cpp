#include "harness/run/exit_status.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/cli/console.hpp"

namespace lockstep {
namespace {

constexpr const char* kNothing = "nothing was judged or compiled";
constexpr const char* kNothingOnAGpu = "--require-gpu was given, but nothing was judged on a GPU";

bool was_judged(const CaseResult& result) {
  return result.judged != 0 && (result.status == Status::Pass || result.status == Status::Known);
}

bool has_failed(const Report& report) { return report.failures() != 0; }

bool has_stopped(const Report& report) { return !report.stopped.empty(); }

bool tested_anything(const Report& report) {
  return std::ranges::any_of(report.cases, was_judged) || report.count(Status::Compiled) != 0;
}

// Headers and compilers are judged on the CPU, whatever the target.
bool judged_on_a_gpu(const Report& report) {
  return report.target.gpu && std::ranges::any_of(report.cases, [](const CaseResult& result) {
           return was_judged(result) && !any_glob_matches({"abi/*", "runtime/compile/*/source"}, result.id);
         });
}

// No other machine would run them either.
bool supports_none(const Report& report) {
  return !has_stopped(report) && std::ranges::all_of(report.cases, [](const CaseResult& result) {
    return result.status == Status::Unsupported ||
           (result.status == Status::Skipped && glob_matches("* needs compute_* or newer", result.message));
  });
}

// Empty if it lacks nothing, or if its report tells already.
std::string lack_of(const Report& report, const Options& options) {
  if (has_failed(report) || has_stopped(report)) return "";
  if (!tested_anything(report)) {
    return fmt::format(
        "{} on {}{}", kNothing, report.target.name,
        supports_none(report) ? ", which supports none of these cases; --skip-unsupported accepts that" : "");
  }
  if (options.require_gpu && report.target.gpu && !judged_on_a_gpu(report))
    return fmt::format("{} by {}", kNothingOnAGpu, report.target.name);
  return "";
}

}  // namespace

int exit_status(std::span<const Report> reports, const Options& options) {
  if (std::ranges::any_of(reports, has_failed)) return 1;
  if (std::ranges::any_of(reports, has_stopped)) return 2;
  if (std::ranges::none_of(reports, tested_anything)) throw Error("{}", kNothing);
  if (options.require_gpu && std::ranges::none_of(reports, judged_on_a_gpu))
    throw Error("{}", kNothingOnAGpu);
  return 0;
}

int exit_status(const RunOutcome& outcome, const Options& options) {
  const auto is_excused = [&](const Report& report) {
    return options.skip_unsupported && supports_none(report);
  };
  std::vector<std::string> gaps = outcome.gaps;
  for (const Report& report : outcome.reports) {
    if (const std::string lack = lack_of(report, options); !lack.empty() && !is_excused(report))
      gaps.push_back(lack);
  }
  for (const std::string& gap : gaps) complain(gap);
  if (!gaps.empty()) return std::ranges::any_of(outcome.reports, has_failed) ? 1 : 2;
  if (std::ranges::all_of(outcome.reports, is_excused)) throw RunSkipped("none of these cases is supported");
  return exit_status(outcome.reports, options);
}

}  // namespace lockstep
