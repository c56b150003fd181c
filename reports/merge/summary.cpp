#include "reports/merge/summary.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include <fmt/core.h>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "reports/merge/escape.hpp"
#include "reports/merge/wording.hpp"

namespace lockstep::merge {
namespace {

// Of each of the eleven sections.
constexpr std::size_t kMostBytes = 5300;
constexpr std::size_t kMostItems = 10;

constexpr std::size_t kExamples = 3;
constexpr std::size_t kLongestExample = 2500;
constexpr std::size_t kMostInALine = 4;

std::string indented(const std::string& text, const std::string& indent) {
  std::string lines;
  for (const std::string& line : split(text, '\n')) lines += line.empty() ? "" : indent + line + '\n';
  return lines;
}

// Both forms say the same. All that comes from a report goes through `quoted` or `block`.
class Summary {
 public:
  Summary(const Findings& findings, bool is_markdown) : findings_(findings), is_markdown_(is_markdown) {}

  [[nodiscard]] std::string text() const {
    const std::string state = fmt::format("{}\n{}\n", extent(findings_), counts_text(findings_.counts));
    const std::string sections =
        groups(findings_.has_baseline ? "New failures" : "Failures", findings_.fresh, kExamples) + gaps() +
        groups("Missing cases", findings_.lost, 0) + groups("Cases that cover less", findings_.reduced, 0) +
        suspects() + how_to_accept() + accepted() + groups("Fixed", findings_.fixed, 0) + changes() +
        benchmarks() + groups("Failing in the baseline too", findings_.standing, 0);
    if (is_markdown_) return fmt::format("## Lockstep: {}\n\n{}{}", headline(findings_), state, sections);
    // A terminal shows the end.
    return fmt::format("{}{}\n{}", sections.empty() ? "" : sections.substr(1) + '\n', headline(findings_),
                       state);
  }

 private:
  [[nodiscard]] std::string quoted(std::string_view text) const {
    return is_markdown_ ? code_span(text) : one_line(text);
  }
  [[nodiscard]] std::string item(const std::string& line) const {
    return (is_markdown_ ? "- " : "  ") + line + '\n';
  }
  [[nodiscard]] std::string remark(const std::string& line) const { return "  " + item(line); }
  [[nodiscard]] std::string block(const std::string& lines) const {
    return indented(is_markdown_ ? code_block(lines) : plain(lines), "    ");
  }

  [[nodiscard]] std::string section(const std::string& title, std::size_t count,
                                    const std::function<std::string(std::size_t)>& item_at) const {
    if (count == 0) return "";
    std::string text = is_markdown_ ? "\n### " + title + "\n\n" : '\n' + title + '\n';
    std::size_t shown = 0;
    for (std::size_t n = 0; n < std::min(count, kMostItems); ++n) {
      const std::string next = item_at(n);
      if (text.size() + next.size() > kMostBytes) continue;
      text += next;
      ++shown;
    }
    return shown == count ? text : text + item(fmt::format("and {} more, on the site", count - shown));
  }

  // Those that fewer than `all` have say how many do.
  [[nodiscard]] std::string listed(const std::vector<Tallied>& things, std::size_t all = 0) const {
    std::vector<std::string> parts;
    for (const auto& [text, count] : things) {
      if (parts.size() == kMostInALine)
        return join(parts, "; ") + fmt::format("; {} more", things.size() - kMostInALine);
      parts.push_back(quoted(text) + (count < all ? fmt::format(" on {}", counted(count, "target")) : ""));
    }
    return join(parts, "; ");
  }

  [[nodiscard]] std::string example(const Place& place) const {
    return fmt::format("such as {} on {}", quoted(findings_.id_of(place)), quoted(place.target->facts.name));
  }

  [[nodiscard]] std::string groups(const std::string& title, const Section& all, std::size_t examples) const {
    return section(title, all.groups.size(), [&](std::size_t n) {
      const Group& group = all.groups[n];
      std::string text =
          item(quoted(group.label) + (group.cause != nullptr ? ": " + quoted(group.cause->summary) : "")) +
          remark(fmt::format("{}, in {}", reach_of(group), listed(group.operations)));
      if (!group.changes.empty()) text += remark("changed: " + listed(group.changes, group.targets));
      if (!group.blame.empty()) text += remark(group.blame);
      text += remark(example(group.places[0]));
      const std::string details = n < examples ? findings_.details_of(group.places[0]) : "";
      return details.empty() ? text : text + block(shortened(details, kLongestExample));
    });
  }

  [[nodiscard]] std::string gaps() const {
    const Night& night = findings_.night;
    return section("Missing runs", night.gaps.size(), [&](std::size_t n) {
      return item(fmt::format("{}: {}", quoted(night.gaps[n].what), quoted(gap_text(night.gaps[n], night))));
    });
  }

  [[nodiscard]] std::string suspects() const {
    return section("Suspect cards", findings_.suspects.size(), [&](std::size_t n) {
      const Suspect& suspect = findings_.suspects[n];
      const Target& target = *suspect.places[0].target;
      const std::string siblings = suspect.siblings == 0 ? "its siblings on an earlier night,"
                                                         : "up to " + counted(suspect.siblings, "sibling");
      return item(fmt::format("{} ({} in {}) fails {} that passed on {} with the same software",
                              quoted(target.facts.card), quoted(target.facts.device),
                              quoted(target.setting(kHost)), counted(suspect.places.size(), "case"),
                              siblings)) +
             remark(example(suspect.places[0]));
    });
  }

  [[nodiscard]] std::string how_to_accept() const {
    return section("Accepting losses", findings_.accept_command.empty() ? 0 : 1, [&](std::size_t) {
      return item("Each stays until it comes back, or is accepted. To accept them all:") +
             block(findings_.accept_command);
    });
  }

  [[nodiscard]] std::string accepted() const {
    return section("Accepted losses", findings_.night.accepted.size(), [&](std::size_t n) {
      const Acceptance& one = findings_.night.accepted[n];
      return item(fmt::format("{}: {}", quoted(one.name), quoted(accepted_text(one, findings_.names)))) +
             remark("accepted on " + quoted(one.signature));
    });
  }

  [[nodiscard]] std::string changes() const {
    return section("Changed since the baseline", findings_.changes.size(),
                   [&](std::size_t n) { return item(listed({findings_.changes[n]}, SIZE_MAX)); });
  }

  [[nodiscard]] std::string benchmarks() const {
    std::vector<const BenchmarkChange*> flagged;
    std::map<std::string, std::size_t> trends;
    for (const BenchmarkChange& benchmark : findings_.benchmarks) {
      ++trends[name_of(benchmark.trend)];
      if (benchmark.is_flagged()) flagged.push_back(&benchmark);
    }
    std::vector<std::string> counts;
    for (const auto& [trend, count] : by_count(trends)) counts.push_back(fmt::format("{} {}", count, trend));
    return section("Benchmarks", counts.empty() ? 0 : flagged.size() + 1, [&](std::size_t n) {
      if (n == 0) return item(join(counts, ", "));
      const BenchmarkChange& benchmark = *flagged[n - 1];
      return item(fmt::format("{} on {}: {:.0f}% {}, at {:.3g} a second; the noise is {:.0f}%",
                              quoted(benchmark.name), quoted(benchmark.target),
                              std::abs(benchmark.change) * 100, name_of(benchmark.trend), benchmark.now.mean,
                              benchmark.noise * 100));
    });
  }

  const Findings& findings_;
  bool is_markdown_;
};

}  // namespace

std::string terminal_summary(const Findings& findings) { return Summary(findings, false).text(); }

std::string markdown_summary(const Findings& findings) { return Summary(findings, true).text(); }

}  // namespace lockstep::merge
