#include "reports/result.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

constexpr auto kStatusNames = std::to_array<std::string_view>(
    {"pass", "fail", "known", "fixed", "flaky", "crash", "timeout", "compiled", "unsupported", "skipped"});

}  // namespace

std::string name_of(Status status) { return std::string(kStatusNames.at(static_cast<std::size_t>(status))); }

Status status_named(std::string_view name) {
  const auto* found = std::ranges::find(kStatusNames, name);
  if (found != kStatusNames.end()) return static_cast<Status>(found - kStatusNames.begin());
  throw Error("{}", unknown_name("status", name, {kStatusNames.begin(), kStatusNames.end()}));
}

std::vector<std::string> known_state_names() {
  return {"known", "incomplete", "set_aside", "gone", "changed"};
}

bool is_failure(Status status) {
  using enum Status;
  return status == Fail || status == Fixed || status == Flaky || status == Crash || status == Timeout;
}

std::size_t Report::count(Status status) const {
  return static_cast<std::size_t>(std::ranges::count(cases, status, &CaseResult::status));
}

std::size_t Report::failures() const {
  return static_cast<std::size_t>(std::ranges::count_if(cases, is_failure, &CaseResult::status));
}

}  // namespace lockstep
