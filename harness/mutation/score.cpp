#include "harness/mutation/score.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "reports/terminal.hpp"

namespace lockstep::mutation {
namespace {

using enum Finding::Kind;

constexpr std::size_t kLeastPercentRight = 90;

// The likeliest cause, and those that the values cannot tell from it.
std::vector<std::string> named_in(const CaseResult& result) {
  std::vector<std::string> ids;
  if (!result.diagnosis) return ids;
  for (const Cause& cause : result.diagnosis->causes) {
    if (ids.empty() || cause.tied) ids.push_back(cause.id);
  }
  return ids;
}

bool names_the_right_one(const Finding& finding) {
  const std::vector<std::string> named = named_in(finding.result);
  return std::ranges::find_first_of(named, finding.mutant.causes) != named.end();
}

bool names_a_wrong_one(const Finding& finding) {
  return !named_in(finding.result).empty() && !names_the_right_one(finding);
}

std::string cause_text(const Finding& finding) {
  const std::string named = join(named_in(finding.result), ", ");
  const std::string right = join(finding.mutant.causes, " or ");
  if (names_the_right_one(finding)) return "right: " + named;
  if (named.empty()) return right.empty() ? "no model" : "unnamed: it is " + right;
  return fmt::format("WRONG: {}, where {}", named,
                     right.empty() ? "no model describes it" : "it is " + right);
}

}  // namespace

void Score::add(const Finding& finding) {
  if (finding.kind != Caught) {
    ++(finding.kind == NotRun ? not_run : uncaught);
    return;
  }
  ++caught;
  modelled += finding.mutant.causes.empty() ? 0 : 1;
  right += names_the_right_one(finding) ? 1 : 0;
  wrong += names_a_wrong_one(finding) ? 1 : 0;
}

bool Score::passes() const {
  return uncaught == 0 && wrong == 0 && 100 * right >= kLeastPercentRight * modelled;
}

std::string Score::text() const {
  const std::string share =
      modelled == 0 ? "" : fmt::format(" ({}%; {}% must be)", 100 * right / modelled, kLeastPercentRight);
  return fmt::format("caught: {} of {}{}\nright causes: {} of the {} that have a model{}\nwrong causes: {}\n",
                     caught, caught + uncaught, not_run == 0 ? "" : fmt::format(", and {} not run", not_run),
                     right, modelled, share, wrong);
}

std::string finding_text(const Finding& finding) {
  const auto line = [&](std::string_view word, const std::string& rest) {
    return fmt::format("{:<30}{:<9}{}\n", finding.mutant.fault, word, rest);
  };
  const auto details = [&] {
    CaseResult result = finding.result;
    result.pictures.clear();  // They are not kept.
    return result.id.empty() ? "" : failure_details(result, "");
  };
  switch (finding.kind) {
    case Missed: return line("MISSED", finding.why);
    case Broken: return line("BROKEN", finding.why) + details();
    case NotRun: return line("not run", finding.why);
    case Caught: break;
  }
  const bool is_as_it_should_be =
      finding.mutant.causes.empty() ? !names_a_wrong_one(finding) : names_the_right_one(finding);
  return line("caught", fmt::format("{:<45} {}", finding.result.id, cause_text(finding))) +
         (is_as_it_should_be ? "" : details());
}

}  // namespace lockstep::mutation
