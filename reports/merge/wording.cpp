#include "reports/merge/wording.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"

namespace lockstep::merge {

std::string headline(const Findings& findings) {
  std::vector<std::string> parts;
  const auto add = [&](std::uint64_t count, std::string_view noun, const char* rest) {
    if (count != 0) parts.push_back(counted(count, noun) + rest);
  };
  add(findings.fresh.count, findings.has_baseline ? "new failure" : "failure", "");
  add(findings.night.gaps.size(), "run", " missing");
  add(findings.lost.count, "case", " missing");
  add(findings.reduced.count, "case", " covering less");
  if (findings.tested_nothing())
    parts.emplace_back(parts.empty() ? "Nothing was tested" : "nothing was tested");
  add(findings.suspects.size(), "suspect card", "");
  if (parts.empty()) parts.emplace_back(findings.standing.count == 0 ? "No failures" : "No new failures");
  add(findings.fixed.count, "case", " fixed");
  add(findings.standing.count, "older failure", "");
  add(findings.night.accepted.size(), "acceptance", "");
  add(static_cast<std::uint64_t>(
          std::ranges::count(findings.benchmarks, Trend::Slower, &BenchmarkChange::trend)),
      "benchmark", " slower");
  return join(parts, ", ");
}

std::string extent(const Findings& findings) {
  std::set<std::string> cards;
  std::size_t targets = 0;
  std::size_t reports = 0;
  bool gpu = false;
  for (const auto& [name, target] : findings.night.targets) {
    if (target.runs.empty()) continue;
    ++targets;
    reports += target.runs.size();
    if (!target.facts.gpu || target.counts.judged == 0) continue;
    gpu = true;
    cards.insert(target.facts.card);
  }
  std::string text = fmt::format("{} of {}; {}.", counted(reports, "report"), counted(targets, "target"),
                                 gpu ? counted(cards.size(), "card") + " tested" : "no GPU was tested");
  if (const auto replays = std::ranges::count_if(findings.night.runs, &Run::is_replay); replays != 0)
    text += fmt::format(" That leaves out {}.", counted(static_cast<std::uint64_t>(replays), "replay"));
  if (!findings.has_baseline) return text + " There is no baseline.";
  if (findings.baseline_is_brief)
    text +=
        " The baseline's site has only statuses and causes; to compare values too, run `lockstep report` on "
        "its runs again.";
  if (findings.baseline_gaps == 0) return text;
  return text + fmt::format(" The baseline lacks {}, so failures there count as new.",
                            counted(findings.baseline_gaps, "run"));
}

std::string counts_text(const Counts& counts) {
  std::vector<std::string> parts;
  for (std::size_t state = 0; state < counts.cases.size(); ++state) {
    if (counts.cases.at(state) != 0 || state == 0 || state >= static_cast<std::size_t>(Status::Unsupported))
      parts.push_back(fmt::format("{} {}", with_commas(counts.cases.at(state)), state_name(state)));
  }
  return fmt::format("Cases: {}. Values: {} judged, {} allowed by the dialect, {} not judged.",
                     join(parts, ", "), with_commas(counts.judged), with_commas(counts.allowed),
                     with_commas(counts.unjudged));
}

std::string reach_of(const Group& group) {
  return fmt::format("{} on {}", counted(group.places.size(), "case"), counted(group.targets, "target"));
}

std::string accepted_text(const Acceptance& acceptance, const Names& names) {
  const std::vector<AcceptedCase>& cases = acceptance.cases;
  if (cases.empty()) return acceptance.gap;
  return fmt::format("{} {}, such as {}",
                     acceptance.kind == kSuspect ? "a suspect card's failure of" : "the loss of",
                     counted(cases.size(), "case"), names.ids()[cases[0].id]);
}

std::string gap_text(const Gap& gap, const Night& night) {
  const auto target = night.targets.find(gap.target);
  const std::uint64_t count = target == night.targets.end() ? 0 : target->second.counts.cases[kMissing];
  return count == 0 ? gap.why : fmt::format("{} (the target lacks {})", gap.why, counted(count, "case"));
}

}  // namespace lockstep::merge
