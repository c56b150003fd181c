#include "reports/merge/merge.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "reports/merge/baseline.hpp"
#include "reports/merge/escape.hpp"
#include "reports/merge/findings.hpp"
#include "reports/merge/gather.hpp"
#include "reports/merge/junit.hpp"
#include "reports/merge/losses.hpp"
#include "reports/merge/out_folder.hpp"
#include "reports/merge/run_stamps.hpp"
#include "reports/merge/site.hpp"
#include "reports/merge/snapshot.hpp"
#include "reports/merge/summary.hpp"

namespace lockstep::merge {
namespace {

constexpr std::size_t kMostNames = 8;

// Empty if there is nothing to accept.
std::string accept_command(const Night& night, const fs::path& out) {
  const std::set<std::string> names = names_of_losses(night);
  if (names.empty()) return "";
  std::string words;
  bool can_name = names.size() <= kMostNames;
  for (const std::string& name : names) {
    can_name &= name == one_line(name) && !name.empty() && !name.starts_with('-');
    words += ' ' + shell_word(name);
  }
  return fmt::format("lockstep accept {}{}", shell_word(real_path(out).string()), can_name ? words : " '*'");
}

// Where the snapshot's copy goes, so that these runs can be a baseline too. Empty for nowhere.
fs::path place_for_copy(const Request& request) {
  const auto folder =
      std::ranges::find_if(request.runs, [](const fs::path& one) { return fs::is_directory(one); });
  return request.baseline.empty() || folder == request.runs.end() ? "" : real_path(*folder) / kLossesFile;
}

// A clean night's runs say all that the next one needs. Returns a warning, or nothing.
std::string leave_copy(const Findings& findings, const std::string& snapshot) {
  const fs::path& file = findings.night.copy;
  if (file.empty()) return "";
  std::error_code ignored;
  if (is_snapshot(file)) fs::remove(file, ignored);
  if (findings.exit_status() == 0 && findings.standing.count == 0 && findings.night.accepted.empty())
    return "";
  try {
    if (fs::exists(fs::symlink_status(file, ignored))) throw Error("cannot replace {}", file.string());
    write_file(file, snapshot);
    return "";
  } catch (const Error& error) {
    return fmt::format("warning: {}; so give the site, and not these runs, as the next baseline\n",
                       one_line(error.what()));
  }
}

std::string complaint_of(const Findings& findings) {
  if (findings.exit_status() != 2) return "";
  const std::vector<Gap>& gaps = findings.night.gaps;
  if (!gaps.empty()) return one_line(gaps[0].what + ": " + gaps[0].why);
  return findings.tested_nothing() ? "nothing was judged or compiled" : "cases are missing";
}

void write_pages(const fs::path& folder, const Findings& findings) {
  write_tables(folder / kDataFolder, findings);
  write_file(folder / "index.html", first_page(findings));
  write_file(folder / "junit.xml", junit_xml(findings));
  write_file(folder / "summary.md", markdown_summary(findings));
}

}  // namespace

Outcome merge_runs(const Request& request) {
  Names names;
  const Found found = find_files(request.runs, {request.baseline});
  const DraftSite draft(request.out);
  const fs::path data = draft.path() / kDataFolder;
  Night night = read_runs(found, names, [&](const Failures& failures) { write_failures(data, failures); });
  Baseline baseline = read_baseline(request, night, names);
  if (baseline.night) set_aside_leftovers(night, names, baseline.night->stamps);
  merge_targets(night, found, names);
  if (!request.why_no_baseline.empty()) {
    night.gaps.push_back(
        {.what = "baseline",
         .why = "one night had none, so what was lost until then is not known: " + request.why_no_baseline,
         .kind = kForgotten});
  }
  night.baseline = baseline.mark();
  night.copy = place_for_copy(request);

  Findings findings = examine(night, names, baseline.night, baseline.accepted);
  findings.accept_command = accept_command(night, request.out);
  const std::string snapshot = snapshot_of(night, names, baseline.is_replaced ? &*baseline.night : nullptr);
  baseline.night.reset();
  write_file(draft.path() / kSnapshotFile, snapshot);
  write_pages(draft.path(), findings);
  draft.publish();
  const std::string warning = leave_copy(findings, snapshot);
  return {fmt::format("{}{}site: {}\n", terminal_summary(findings), warning,
                      one_line((request.out / "index.html").string())),
          findings.exit_status(), complaint_of(findings)};
}

}  // namespace lockstep::merge
