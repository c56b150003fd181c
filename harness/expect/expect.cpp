#include "harness/expect/expect.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/cli/console.hpp"
#include "harness/expect/draft.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/report_folder.hpp"
#include "reports/json.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kLargestReport = 1U << 28U;  // bytes

// `run` is a report, a target's folder, the --out of a run, or a folder of those. Replays, and what is kept
// of earlier runs, are no part of a run.
void find_reports(const fs::path& folder, unsigned depth, std::vector<fs::path>& files) {
  std::error_code ignored;
  if (fs::exists(ReportFolder::report_in(folder), ignored)) files.push_back(ReportFolder::report_in(folder));
  if (depth == 0) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (!any_glob_matches({"replay", "earlier-failures"}, entry.path().filename().string()))
      find_reports(entry, depth - 1, files);
  }
}

std::vector<fs::path> report_files(const fs::path& run) {
  if (std::error_code ignored; !fs::is_directory(run, ignored)) return {run};
  std::vector<fs::path> files;
  find_reports(run, 2, files);
  if (files.empty()) throw Error("{} holds no report", run.string());
  std::ranges::sort(files);
  return files;
}

std::vector<Report> read_reports(const std::vector<std::string>& runs) {
  std::vector<Report> reports;
  fs::path first;
  for (const std::string& run : runs) {
    for (const fs::path& file : report_files(run)) {
      Report read = parse_report(read_file(file, kLargestReport), file);
      // An adapter that never said its name has a folder of its own, which no later run replaces.
      if (read.target.reach == "none") continue;
      const Report& report = reports.emplace_back(std::move(read));
      if (first.empty()) first = file;
      if (!report.stopped.empty())
        throw Error("the run of {} was cut short: {}", file.string(), first_line(report.stopped));
      if (report.target.reach == "compile-only") throw Error("nothing ran in {}", file.string());
      const auto kind = [](const TargetFacts& target) {
        return std::tie(target.backend, target.gpu, target.math);
      };
      if (kind(report.target) != kind(reports[0].target)) {
        throw Error("{} and {} are of different backends or devices; name one target's folder",
                    first.string(), file.string());
      }
    }
  }
  if (reports.empty()) throw Error("the run was cut short: its adapter did not start");
  return reports;
}

struct ExpectOptions {
  std::vector<std::string> runs;
  std::string out;
  bool update = false;
};

void write_expectations(const ExpectOptions& options) {
  const std::vector<Report> reports = read_reports(options.runs);
  std::error_code ignored;
  const bool exists = fs::exists(options.out, ignored);
  if (exists && !options.update)
    throw Error("{} exists; --update keeps its entries and brings them up to date", options.out);
  const Draft draft = draft_expectations(reports, exists ? load_expectations(options.out) : Expectations{},
                                         Catalogue({}).cases());
  const std::string text = to_toml(draft.expectations);
  static_cast<void>(parse_expectations(text, "the file to be written"));
  write_file(options.out, text);
  Console console;
  if (std::ranges::any_of(reports, [](const Report& report) { return report.count(Status::Known) != 0; }) &&
      !exists)
    console.warn("what the run knew already is not described in its report; make the run with --expect none");
  for (const std::string& remark : draft.remarks) console.say(remark + '\n');
  console.say(fmt::format("wrote {}, with {}. Run with --expect {}\n", options.out,
                          counted(draft.expectations.known.size(), "known failure"),
                          shell_word(options.out)));
}

}  // namespace

Action declare_expect(Declarer& add) {
  const auto options = std::make_shared<ExpectOptions>();
  add.words("RUN", "The --out of a run, a target's folder, or a report. Default: lockstep-results",
            options->runs);
  add.value("--out", "FILE", "The file to write",
            [options](const std::string& text) { options->out = text; });
  add.flag("--update",
           "Keep the file's entries and comments, renew their pins, and drop the entries that are fixed",
           options->update);
  add.examples(
      "Examples:\n"
      "  lockstep expect --out known.toml                    accept the last run's failures\n"
      "  lockstep expect tonight --out known.toml --update   renew the file after a fix");
  return [options] {
    if (options->out.empty()) throw Error("expect needs --out FILE, the file to write");
    if (options->runs.empty()) options->runs = {Options().out};
    write_expectations(*options);
    return 0;
  };
}

}  // namespace lockstep
