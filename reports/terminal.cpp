#include "reports/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "base/text.hpp"
#include "reports/diagnosis_text.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kReasonsShown = 4;
constexpr std::size_t kKnownShown = 30;
constexpr std::size_t kErrorsShown = 12;

std::string indented(const std::string& text) {
  std::string lines;
  for (const std::string& line : split(text, '\n')) {
    if (!line.empty()) lines += "  " + line + '\n';
  }
  return lines;
}

std::string place_of(const Counterexample& witness) {
  const std::vector<std::uint64_t>& shape = witness.shape;
  if (std::ranges::all_of(shape, [](std::uint64_t extent) { return extent == 1; })) return "";
  if (shape.size() == 1) return fmt::format(", at element {} of {}", witness.element, shape[0]);
  if (shape.size() > 2) return fmt::format(", at element {}", witness.element);
  return fmt::format(", at x {}, y {} of {}x{}", witness.element % shape.back(),
                     witness.element / shape.back(), shape.back(), shape.front());
}

std::string table_of(const Counterexample& witness) {
  std::vector<ShownValue> rows = witness.inputs;
  rows.push_back(witness.expected);
  rows.back().name = "expected";
  rows.push_back(witness.actual);
  rows.back().name = "actual";
  const auto widest = [&](std::string ShownValue::* field) {
    return (std::ranges::max(rows, {}, [&](const ShownValue& row) { return (row.*field).size(); }).*field)
        .size();
  };
  std::string text =
      fmt::format("  {} (class {}{})\n", witness.expression, witness.mismatch_class, place_of(witness));
  for (const ShownValue& row : rows) {
    text += fmt::format("    {:<{}}  {:>{}}  {:<{}}  {}{}{}\n", row.name, widest(&ShownValue::name),
                        row.decimal, widest(&ShownValue::decimal), row.hex, widest(&ShownValue::hex),
                        row.type, row.note.empty() ? "" : ", ", row.note);
  }
  return text;
}

std::string commonest(const std::map<std::string, std::size_t>& counts, std::size_t most,
                      std::string_view what) {
  std::vector<std::pair<std::string, std::size_t>> reasons(counts.begin(), counts.end());
  std::ranges::sort(reasons, [](const auto& a, const auto& b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  std::string text;
  std::size_t others = 0;
  for (std::size_t i = 0; i < reasons.size(); ++i) {
    if (i < most) {
      text += fmt::format("  {} {}: {}\n", reasons[i].second, what, reasons[i].first);
    } else {
      others += reasons[i].second;
    }
  }
  return others == 0 ? text : text + fmt::format("  {} {} for other reasons\n", others, what);
}

std::string reasons_for(const Report& report, Status status) {
  std::map<std::string, std::size_t> counts;
  for (const CaseResult& result : report.cases) {
    if (result.status == status) ++counts[first_line(result.message)];
  }
  return commonest(counts, kReasonsShown, name_of(status));
}

// Each entry once, however many cases have met it.
std::string known_failures(const Report& report, std::initializer_list<KnownOutcome::State> states,
                           std::string_view what) {
  std::map<std::string, std::size_t> counts;
  for (const CaseResult& result : report.cases) {
    for (const KnownOutcome& known : result.known) {
      const bool counts_here =
          known.state == KnownOutcome::State::SetAside ||
          (result.status == Status::Known && result.message.find(known.reason) != std::string::npos);
      if (counts_here && std::ranges::count(states, known.state) != 0) ++counts[first_line(known.reason)];
    }
  }
  return commonest(counts, kKnownShown, what);
}

// Many cases may draw trees that have one fault. Those with one model, or else the same operations, count as
// one.
std::string faults_in_trees(const Report& report) {
  std::map<std::string, std::pair<std::size_t, const SeenFault*>> faults;
  for (const CaseResult& result : report.cases) {
    if (!is_failure(result.status) || !result.wrong || !result.id.starts_with("fused/")) continue;
    for (const SeenFault& fault : result.wrong->faults) {
      if (fault.operations.empty()) continue;
      auto& [count, example] = faults[fault.models.empty() ? fault.operations : fault.models[0]];
      if (++count == 1 || fault.operations.size() < example->operations.size()) example = &fault;
    }
  }
  std::string text;
  for (const auto& [name, found] : faults)
    text += fmt::format("  in trees, {} of {}: {}\n", found.first, name, found.second->worst);
  return text;
}

std::string worst_text(const WorstCase& worst) {
  std::vector<std::string> inputs;
  for (const ShownValue& input : worst.inputs)
    inputs.push_back(fmt::format("{} = {} ({})", input.name, input.decimal, input.hex));
  return fmt::format(
      fmt::runtime(worst.ulp < 1e9 ? "worst error {:.2f} ULP, at {}" : "worst error {:.3g} ULP, at {}"),
      worst.ulp, join(inputs, ", "));
}

// A run of a few cases is about those cases, and in a long one they would drown the rest.
std::string worst_errors(const Report& report) {
  std::string text;
  std::size_t count = 0;
  for (const CaseResult& result : report.cases) {
    if (result.status != Status::Pass || !result.worst) continue;
    if (++count > kErrorsShown) return "";
    text += fmt::format("  {}: {}\n", result.id, worst_text(*result.worst));
  }
  return text;
}

std::string sweep_counts(const Report& report) {
  std::uint64_t judged = 0;
  std::uint64_t by_digest = 0;
  for (const CaseResult& result : report.cases) {
    judged += result.by_digest ? result.judged : 0;
    by_digest += result.by_digest.value_or(0);
  }
  return judged == 0 ? ""
                     : fmt::format("  sweeps: {} values judged afresh, {} by digest\n", judged - by_digest,
                                   by_digest);
}

std::string status_counts(const Report& report) {
  std::vector<std::string> counts;
  for (int number = 0; number <= static_cast<int>(Status::Skipped); ++number) {
    const auto status = static_cast<Status>(number);
    if (const std::size_t count = report.count(status); count != 0) {
      counts.push_back(fmt::format("{} {}", count, name_of(status)));
    }
  }
  return join(counts, ", ");
}

std::string duration_text(double seconds) {
  if (seconds < 100) return fmt::format("{} s", std::ceil(seconds));
  return fmt::format("{} min", std::ceil(seconds / 60));
}

}  // namespace

std::string heading(const Report& report) {
  const TargetFacts& target = report.target;
  std::string text = target.backend;
  for (const auto& [name, version] : report.versions) {
    if (name == target.backend) text += " " + version;
  }
  if (target.gpu) {
    if (!target.binding.empty()) text += fmt::format(", {} binding", target.binding);
    text += fmt::format(", {} ({}) on {}", target.arch, target.reach, target.device);
  } else if (target.reach == "none") {
    text += ": it did not start";
  } else if (target.reach == "compile-only") {
    text += fmt::format(", {}: compiled only, nothing runs", target.arch);
  } else {
    text += ": on the CPU, no GPU is tested";
  }
  if (!target.math.empty()) text += ", with " + target.math;
  if (!report.fault.empty()) text += ", with the planted fault " + report.fault;
  return printable(text + '\n');
}

std::string failure_details(const CaseResult& result, const std::string& folder) {
  std::string text;
  if (result.mismatched != 0)
    text = fmt::format("  {} of {} values are wrong\n", result.mismatched, result.judged);
  text += indented(result.message);
  if (result.witness) text += table_of(*result.witness);
  for (const FailureCount& kind : result.by_class) {
    if (!kind.example.empty() && (!result.witness || kind.name != result.witness->mismatch_class))
      text += fmt::format("  {} of class {}, such as {}\n", kind.count, kind.name, kind.example);
  }
  if (result.diagnosis) text += indented(diagnosis_text(*result.diagnosis));
  if (result.worst) text += "  among finite results, " + worst_text(*result.worst) + '\n';
  for (const std::string& picture : result.pictures)
    text += fmt::format("  picture: {}/{}\n", folder, picture);
  if (!result.replay.empty()) text += fmt::format("  replay: {}\n", result.replay);
  return printable(text);
}

std::string summary(const Report& report) {
  std::uint64_t judged = 0;
  std::uint64_t allowed = 0;
  std::uint64_t unjudged = 0;
  for (const CaseResult& result : report.cases) {
    judged += result.judged;
    allowed += result.allowed;
    unjudged += result.unjudged;
  }
  std::string text = fmt::format("{} in {:.1f} s", status_counts(report), report.seconds);
  if (judged + allowed + unjudged != 0)
    text += fmt::format("; {} values judged, {} left open by the dialect", judged, allowed);
  if (unjudged != 0) text += fmt::format(", {} not judged", unjudged);
  return printable(
      text + '\n' + failures_by_cause(report) + faults_in_trees(report) + sweep_counts(report) +
      worst_errors(report) +
      known_failures(report, {KnownOutcome::State::Known, KnownOutcome::State::Incomplete}, "known") +
      known_failures(report, {KnownOutcome::State::SetAside},
                     "without a known failure, which is set aside here") +
      reasons_for(report, Status::Unsupported) + reasons_for(report, Status::Skipped));
}

std::string overview(std::span<const Report> reports) {
  std::size_t backend = 0;
  std::size_t binding = 7;
  for (const Report& report : reports) {
    backend = std::max(backend, report.target.backend.size());
    binding = std::max(binding, report.target.binding.size());
  }
  std::string text;
  for (const Report& report : reports) {
    const TargetFacts& target = report.target;
    text += fmt::format("{:<{}}{:<{}}{:<13}{:<14}{}{}\n", target.backend, backend + 2, target.binding,
                        binding + 2, target.arch, target.reach,
                        target.gpu ? target.card.substr(0, 12) + "  " : "", status_counts(report));
  }
  return printable(text);
}

std::string progress_text(std::size_t done, std::size_t total, std::string_view things, double elapsed) {
  if (done == 0) return fmt::format("0 {}", things);
  const double left = elapsed * static_cast<double>(total - done) / static_cast<double>(done);
  return fmt::format("{}/{} {}, {} left", done, total, things, duration_text(left));
}

}  // namespace lockstep
