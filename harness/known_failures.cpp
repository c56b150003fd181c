#include "harness/known_failures.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace lockstep {
namespace {

bool matches(const std::vector<std::string>& globs, const std::string& text) {
  return globs.empty() ||
         std::ranges::any_of(globs, [&](const std::string& glob) { return glob_matches(glob, text); });
}

bool holds_for(const KnownFailure& entry, const Report& report) {
  const TargetFacts& target = report.target;
  const auto compiler = std::ranges::find(report.versions, target.backend, &NamedVersion::name);
  return matches(entry.backends, target.backend) && matches(entry.archs, target.arch) &&
         matches(entry.math, target.math.empty() ? "default" : target.math) &&
         matches(entry.versions, compiler == report.versions.end() ? "" : compiler->version);
}

void say_first(CaseResult& result, const std::string& line) {
  result.message = result.message.empty() ? line : line + '\n' + result.message;
}

}  // namespace

void apply_expectations(CaseResult& result, const Report& report, const std::vector<KnownFailure>& entries) {
  const auto entry = std::ranges::find_if(entries, [&](const KnownFailure& one) {
    return matches(one.cases, result.id) && holds_for(one, report);
  });
  if (entry == entries.end()) return;
  const std::string variant = result.id.substr(result.id.rfind('/') + 1);
  const auto pinned = entry->mismatched.find(variant);
  const bool is_pinned = pinned != entry->mismatched.end();
  if (result.status == Status::Pass && is_pinned && pinned->second != 0) {
    result.status = Status::Fixed;
    say_first(result, "this known failure is gone: " + entry->reason);
  }
  if (result.status != Status::Fail) return;
  const std::uint64_t most = entry->at_most.contains(variant) ? entry->at_most.at(variant) : 0;
  const bool as_many = is_pinned ? result.mismatched == pinned->second : result.mismatched <= most;
  const auto is_listed = [&](const std::string& name) { return matches(entry->classes, name); };
  if (as_many && !result.classes.empty() && std::ranges::all_of(result.classes, is_listed)) {
    result.status = Status::Known;
    say_first(result, entry->reason);
  } else {
    say_first(result, "this differs, in the count or the class of its mismatches, from the known failure: " +
                          entry->reason);
  }
}

}  // namespace lockstep
