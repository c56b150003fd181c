#include "harness/repro/command.hpp"

#include <algorithm>
#include <memory>

#include "base/error.hpp"
#include "base/system/scratch.hpp"
#include "harness/repro/attachments.hpp"
#include "harness/repro/summary.hpp"
#include "harness/run/run.hpp"
#include "harness/run/supervisor/card_access.hpp"

namespace lockstep {
namespace {

constexpr int kCannotTell = 2;

struct Arguments {
  std::vector<std::string> words;
  std::vector<std::string> observed;
  Options options;
};

// A backend that this machine lacks is no error, unless it was asked for.
int status_of(const std::vector<Finding>& findings, const Options& options) {
  std::vector<Report> reports;
  for (const Finding& finding : findings) {
    if (options.backends.empty() && !finding.plan.trouble.empty()) continue;
    if (!finding.report.stopped.empty()) complain(finding.report.stopped);
    reports.push_back(finding.report);
  }
  return exit_status(reports, options);
}

int repro(Arguments arguments) {
  Options& options = arguments.options;
  if (!options.expect.empty() && options.expect != "none")
    throw Error("repro takes no known failures, since it is to show every one; leave out --expect");
  const bool has_chosen_folder = !options.out.empty();
  if (!has_chosen_folder) options.out = Options().out;
  if (!arguments.words.empty())
    arguments.words.insert(arguments.words.end(), arguments.observed.begin(), arguments.observed.end());

  const ScratchFolder scratch;
  const ReproRequest subject = subject_of(arguments.words, options, scratch.path());
  const Explanation reported = explain_report(subject, options);
  Console console(false);
  for (const std::string& warning : subject.warnings) console.warn(warning);
  std::vector<Finding> findings = find_everywhere(subject, options, scratch.path(), console);

  const fs::path folder = claim_folder(options.out, has_chosen_folder, subject.name);
  const std::string given = attach_report(folder, subject);
  attach_case_files(folder, subject, findings);
  // The programs are tried out on the card.
  const auto on_a_card =
      std::ranges::find_if(findings, [](const Finding& one) { return one.plan.facts.gpu; });
  in_turn_at(on_a_card == findings.end() ? std::nullopt : on_a_card->plan.built_in.card, options.libcuda,
             [&] { attach_programs(folder, subject, findings, options, scratch.path()); });
  const Account account{subject, reported, findings, options, folder, given};
  write_file(folder / "report.md", markdown_text(account));
  console.say(terminal_text(account));
  return account.cannot_tell() ? kCannotTell : status_of(findings, options);
}

}  // namespace

Action declare_repro(Declarer& add) {
  const auto arguments = std::make_shared<Arguments>();
  Options& options = arguments->options;
  options.out.clear();
  add.words("REPORT", "A case file, a case's id, or a picture and perhaps its wrong output",
            arguments->words);
  add.value("--observed", "PICTURE", "The picture's wrong output, if it does not follow it",
            [arguments](const std::string& text) { arguments->observed.push_back(text); });
  add.value("--picture", "FILE", "The picture that an id's case is for",
            [arguments](const std::string& text) { arguments->options.pictures.push_back(text); });
  add.targets(options);
  add.running(options);
  add.examples(
      "With no --backend, it runs on every backend here, and on each architecture that the card runs.\n"
      "It writes in --out if that is new or empty, and else in a new folder inside it.\n\n"
      "Examples:\n"
      "  lockstep repro report.toml\n"
      "  lockstep repro input.bmp wrong.bmp --backend nvrtc --arch all\n"
      "  lockstep repro integer/div_floor/i32/random --seed 7 --backend cupy --out bug");
  return [arguments] { return repro(*arguments); };
}

}  // namespace lockstep
