#include "harness/repro/summary.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include <fmt/format.h>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "harness/repro/attachments.hpp"
#include "harness/run/plan/replay.hpp"
#include "reports/diagnosis_text.hpp"
#include "reports/terminal.hpp"

namespace lockstep {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t kLongestCell = 120;
constexpr std::size_t kLongestTitle = 400;

std::string what_happened(const Finding& finding) {
  const CaseResult& result = finding.result;
  const Report& report = finding.report;
  if (report.cases.empty() || (!finding.fails() && !report.stopped.empty()))
    return first_line(last_lines(report.stopped, 1));
  const std::size_t cases = report.cases.size();
  if (result.status == Status::Compiled) return "it was not run";
  if (result.status == Status::Pass && cases > 1)
    return fmt::format("{} of {} cases ran", report.count(Status::Pass), cases);
  if (result.status == Status::Pass)
    return fmt::format("{} right{}", result.judged,
                       result.unjudged == 0 ? "" : fmt::format(", {} not judged", result.unjudged));
  std::string text = result.mismatched != 0 && result.status == Status::Fail
                         ? fmt::format("{} of {} wrong", result.mismatched, result.judged)
                         : first_line(result.message);
  if (finding.fails() && cases > 1) text = fmt::format("{} of {} cases fail", report.failures(), cases);
  if (!result.diagnosis || result.diagnosis->causes.empty()) return text;
  const Cause& likeliest = result.diagnosis->causes[0];
  return fmt::format("{}; {}{}", text, likeliest.id, likeliest.tied ? " or another" : "");
}

Row row_of(const Finding& finding, const ReproRequest& subject) {
  const bool compares = subject.has_observed();
  const TargetFacts& facts = finding.plan.facts;
  const bool is_usable = finding.fails() || finding.report.stopped.empty();
  const auto known = [&](const std::string& text) {
    return facts.reach == "none" || text == "none" ? "" : text;
  };
  Row ways{facts.backend, facts.binding == "driver" ? "" : facts.binding, facts.math};
  std::erase(ways, "");
  Row row{join(ways, ", "), known(facts.device),
          facts.reach == "jit" ? facts.arch + " (jit)" : known(facts.device == "CPU" ? "" : facts.arch),
          is_usable ? name_of(finding.result.status) : "unavailable"};
  const char* otherwise = subject.has_rounded_inputs() ? "unknown" : "no";
  if (compares) row.emplace_back(finding.is_as_reported ? "yes" : otherwise);
  if (compares && finding.result.judged == 0) row.back() = "";
  row.push_back(shortened(what_happened(finding), kLongestCell));
  return row;
}

// The first row is the heading.
std::vector<Row> table_of(const Account& account) {
  const bool compares = account.subject.has_observed();
  std::vector<Row> rows{{"Backend", "Device", "Architecture", "Result", "As reported", "Detail"}};
  if (!compares) std::erase(rows[0], "As reported");
  for (const Finding& finding : account.findings) rows.push_back(row_of(finding, account.subject));
  return rows;
}

std::string aligned(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) widths[c] = std::max(widths[c], row[c].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t c = 0; c + 1 < row.size(); ++c) text += fmt::format("{:{}}  ", row[c], widths[c]);
    text += row.back() + '\n';
  }
  return text;
}

std::string verdict_of(const Account& account) {
  const auto count = [&](const auto& holds) { return std::ranges::count_if(account.findings, holds); };
  const auto failing = count([](const Finding& one) { return one.fails(); });
  const auto ran = failing + count([](const Finding& one) { return one.result.status == Status::Pass; });
  std::string text = ran == 1 ? "It was reproduced."
                              : fmt::format("It fails on {} of the {} targets that ran it.", failing, ran);
  if (account.subject.has_observed() && !account.subject.has_rounded_inputs() &&
      count([](const Finding& one) { return one.fails() && one.is_as_reported; }) == 0)
    text = fmt::format("It fails on {} of the {} targets that ran it, but nowhere with the reported values.",
                       failing, ran);
  if (failing == 0) text = ran == 0 ? "No target ran it." : "It was not reproduced.";
  if (account.cannot_tell())
    text = "Lockstep cannot tell whether it is a fault: some of its values could not be judged.";
  if (count([](const Finding& one) {
        return one.plan.facts.gpu && (one.fails() || one.result.judged != 0);
      }) == 0)
    text += " No GPU was tested.";
  if (ran != 0 && account.subject.has_rounded_inputs())
    text += " The inputs that ran are the printed ones, which have fewer digits than the reporter's.";
  if (!account.options.fault.empty())
    text += fmt::format(" The fault {} was planted.", account.options.fault);
  return text;
}

// In lines; empty if the report has no values.
std::string cause_of_report(const Account& account) {
  const Explanation& reported = account.reported;
  std::string text = account.subject.remark.empty() ? "" : account.subject.remark + '\n';
  if (!account.subject.has_observed()) return text;
  const bool is_rounded = account.subject.files[0].has_rounded_values();
  const auto wrong = std::ranges::count(reported.standings, Standing::Wrong);
  const auto unjudged = std::ranges::count(reported.standings, Standing::Unjudged);
  if (unjudged != 0)
    text += fmt::format("{} of {} could not be judged, since {}.\n", unjudged, reported.standings.size(),
                        reported.why_unjudged);
  if (wrong != 0 && is_rounded)
    text += fmt::format("{} of {} cannot be right, whatever digits were left out.\n", wrong,
                        reported.standings.size());
  if (wrong != 0 || !reported.diagnosis.causes.empty()) {
    text += diagnosis_text(reported.diagnosis);
  } else if (unjudged == 0) {
    text += fmt::format("They are right, or the dialect allows them{}.\n",
                        is_rounded ? ", as far as the printed digits show" : "");
  }
  return text + reported.note;
}

// One for each backend that fails or has a program: the one with the program, if any has.
std::vector<const Finding*> findings_to_show(const Account& account) {
  std::vector<const Finding*> shown;
  std::set<std::string> backends;
  for (const bool with_program : {true, false}) {
    for (const Finding& one : account.findings) {
      const bool counts = with_program ? !one.program_file.empty() : one.fails();
      if (counts && backends.insert(one.plan.facts.backend).second) shown.push_back(&one);
    }
  }
  std::ranges::sort(shown);
  return shown;
}

std::string details_of(const Finding& finding) {
  CaseResult result = finding.result;
  std::vector<std::string> lines = split(result.message, '\n');
  std::erase(lines, kStandInTitle);
  result.message = join(lines, "\n");
  result.replay.clear();
  result.pictures.clear();
  return failure_details(result, "");
}

Row attachments_of(const Finding& finding) {
  Row lines{finding.program_file.empty()
                ? "There is no stand-alone program: " + finding.files.why_no_program
                : fmt::format("Stand-alone program: {}. {}", finding.program_file, finding.program_trial)};
  if (finding.fails()) {
    lines.insert(lines.begin(), finding.case_file.empty()
                                    ? "There is no reduced case file: " + finding.files.why_no_file
                                    : "Case file: " + finding.case_file);
  }
  return lines;
}

std::string replay_of(const Finding& finding, const Account& account) {
  return fmt::format("{} repro {}{}", shell_word((installation_root() / "bin/lockstep").string()),
                     account.given, replay_options(finding.plan, account.options));
}

// Text that Markdown shows as it is, on one line, in a table's cell too.
std::string markdown_escaped(std::string_view text) {
  const auto is_letter = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (is_one_of(c, "<>&")) {
      escaped += fmt::format("&#{};", int{c});
      continue;
    }
    // Between letters, an underscore starts no emphasis.
    if (is_one_of(c, "\\`*[]|#~$") || (c == '_' && !(is_letter(i - 1) && is_letter(i + 1)))) escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
    if (c == '@') escaped += "&#8288;";  // A joiner, or a tracker would notify whoever has that name.
  }
  return printable(escaped);
}

// No line of it can close a fence that is longer than all its backticks together.
std::string fenced(const std::string& text, std::string_view language) {
  const std::string fence(std::max<std::size_t>(std::ranges::count(text, '`') + 1, 3), '`');
  return fmt::format("{0}{1}\n{2}{0}\n", fence, language, printable(text));
}

std::string listed(const Row& lines) {
  std::string text;
  for (const std::string& line : lines) text += line.empty() ? "" : "- " + markdown_escaped(line) + '\n';
  return text;
}

}  // namespace

bool Account::cannot_tell() const {
  const auto has_unjudged = [](const Finding& one) { return one.result.unjudged != 0; };
  return !subject.files.empty() && std::ranges::none_of(findings, &Finding::fails) &&
         (!reported.why_unjudged.empty() || std::ranges::any_of(findings, has_unjudged));
}

std::string terminal_text(const Account& account) {
  std::string text =
      fmt::format("{}\n\n{}\n{}\n", replace_all(shortened(account.subject.title, kLongestTitle), "\n", " "),
                  aligned(table_of(account)), verdict_of(account));
  if (const std::string cause = cause_of_report(account); !cause.empty())
    text += "\nThe reported values\n  " + replace_all(cause.substr(0, cause.size() - 1), "\n", "\n  ") + '\n';
  for (const Finding* finding : findings_to_show(account)) {
    text += '\n' + heading(finding->report) + (finding->fails() ? details_of(*finding) : "");
    for (const std::string& line : attachments_of(*finding)) text += "  " + line + '\n';
  }
  return text + fmt::format("\nreport: {}\n", (account.folder / "report.md").string());
}

std::string markdown_text(const Account& account) {
  const ReproRequest& subject = account.subject;
  std::string text = fmt::format("# {}\n\n", markdown_escaped(shortened(subject.title, kLongestTitle)));
  if (!subject.source.empty())
    text += fmt::format("Source: {}\n\n", markdown_escaped(shortened(subject.source, kLongestTitle)));
  text += verdict_of(account) + "\n\n";
  std::vector<Row> rows = table_of(account);
  rows[0].emplace_back("Versions");
  for (std::size_t n = 0; n < account.findings.size(); ++n)
    rows[n + 1].push_back(versions_text(account.findings[n]));
  rows.insert(rows.begin() + 1, Row(rows[0].size(), "---"));
  for (Row& row : rows) {
    std::ranges::transform(row, row.begin(), markdown_escaped);
    text += fmt::format("| {} |\n", join(row, " | "));
  }
  if (const std::string cause = cause_of_report(account); !cause.empty())
    text += "\n## The reported values\n\n" + fenced(cause, "text");
  for (const Finding* finding : findings_to_show(account)) {
    text += fmt::format("\n## {}\n\n", markdown_escaped(first_line(heading(finding->report))));
    if (finding->fails()) text += fenced(details_of(*finding), "text") + '\n';
    const std::string alone =
        finding->program_file.empty()
            ? ""
            : command_for(*finding, account.folder / finding->program_file, account.options.python);
    text += listed(attachments_of(*finding)) + '\n' +
            fenced((alone.empty() ? "" : alone + '\n') + replay_of(*finding, account) + '\n', "sh");
  }
  return text;
}

}  // namespace lockstep
