#include "harness/run/dependency_log.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/variables.hpp"

namespace lockstep {
namespace {

using enum Dependency::Kind;

// A library may have gigabytes. Their digests serve only to resume on a machine that has another copy of
// them, so a run that was not given --resume keeps just their stamps.
constexpr std::uint64_t kLargestDigested = std::uint64_t{4} << 20U;

bool is_file(const Dependency& one) {
  return (one.kind == Read || one.kind == LookedUp || one.kind == Executed) && one.stamp != kNoFile &&
         one.stamp != kNoRegularFile;
}

// One that has a digest is a compiler's, and has been sifted. Python lists the folder of its script, which
// may hold logs and reports; its bytecode stands for a source that it looks at too; and a cache fills as it
// is used.
bool is_noise(const Dependency& one, const Job& job) {
  if (!one.digest.empty()) return false;
  const std::string name = lower_case(one.name);
  const bool in_a_cache = name.find("cache") != std::string::npos;
  return is_of_scratch(one, fs::path(job.scratch).parent_path()) ||
         is_of_scratch(one, fs::absolute(job.cache) / "adapters") || one.stamp == kNoRegularFile ||
         (in_a_cache && (one.stamp == kNoFile || name.find(".pyc") != std::string::npos));
}

Dependencies known_beforehand(const Plan& plan, const Job& job) {
  Dependencies all = plan.used_at_start;
  for (const std::string& glob : variables_of(plan)) all.push_back(on_variables(glob));
  const cuda::Target& target = plan.built_in;
  for (const std::string& library : {target.libcuda, target.libcudart}) {
    if (library.find('/') != std::string::npos) all.push_back(on_file(library));
  }
  const auto has_suite = [&](std::string_view suite) {
    return std::ranges::any_of(job.ids, [&](const std::string& id) { return id.starts_with(suite); });
  };
  if (has_suite("regression/"))
    std::ranges::transform(shipped_case_files(), std::back_inserter(all), on_file);
  if (has_suite("abi/") && !target.headers.empty()) all.push_back(on_tree(target.headers));
  return all;
}

std::string change_of(const Dependency& one) {
  if (one.kind == Unknown) return "there is no telling which files gave the earlier results";
  if (one.kind == Program) return fmt::format("the PATH gives another {}", one.name);
  return fmt::format("{}{} has changed", one.kind == Variables ? "the variable " : "", one.name);
}

}  // namespace

DependencyLog::DependencyLog(const Plan& plan, const Job& job, const Options& options)
    : job_(job), largest_(options.resume ? UINT64_MAX : kLargestDigested) {
  write_file(trace_in(job.scratch), encode(known_beforehand(plan, job)));
}

Dependencies DependencyLog::take_for(const std::string& id) {
  std::ranges::move(read_trace(trace_in(job_.scratch), offset_), std::back_inserter(waiting_));
  // The next case may be halfway through making a file, and a kill leave that unsaid. An earlier mark may be
  // of an attempt that was dropped.
  const auto end = std::ranges::find(waiting_.rbegin(), waiting_.rend(), Dependency{Ended, id}).base();
  Dependencies traced(waiting_.begin(), end == waiting_.begin() ? waiting_.end() : end);
  waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(traced));
  std::erase_if(traced, [&](const Dependency& one) {
    return one.kind == Ended || is_noise(one, job_) || !taken_.insert(encode(one)).second;
  });
  if (traced.empty()) return {};
  Dependencies fresh = with_digests(traced, largest_);
  // These may have been read for an earlier result.
  std::ranges::copy_if(traced, std::back_inserter(fresh),
                       [](const Dependency& one) { return one.kind == Written; });
  return fresh;
}

std::string first_change(const Dependencies& earlier, const Plan& plan, const Job& job) {
  std::set<std::string> known;
  std::set<std::string> written;
  for (const Dependency& one : earlier) (one.kind == Written ? written : known).insert(one.name);
  for (const Dependency& one : earlier) {
    if (!written.contains(one.name) && !still_holds(one)) return change_of(one);
  }
  for (const Dependency& one : plan.used_at_start) {
    if (one.kind == Written) written.insert(one.name);
  }
  // A new module may hide the one that was used, and no earlier file have changed.
  for (const Dependency& one : plan.used_at_start) {
    if (is_file(one) && !is_noise(one, job) && !known.contains(one.name) && !written.contains(one.name))
      return fmt::format("the adapter now uses {}", one.name);
  }
  return "";
}

}  // namespace lockstep
