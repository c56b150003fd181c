#include "harness/report/command.hpp"

#include <memory>

#include "base/error.hpp"
#include "harness/cli/console.hpp"
#include "reports/merge/accept.hpp"
#include "reports/merge/merge.hpp"

namespace lockstep {

Action declare_report(Declarer& add) {
  const auto runs = std::make_shared<std::vector<std::string>>();
  const auto request = std::make_shared<merge::Request>();
  add.words("DIR", "Folders that hold runs, at any depth", *runs);
  add.value("--baseline", "DIR", "The runs to compare with, or the --out of an earlier report",
            [request](const std::string& text) {
              // A script's unset variable must not turn the comparison off.
              if (text.empty()) throw Error("--baseline needs a folder");
              request->baseline = text;
            });
  add.value("--out", "DIR", "Where to write index.html, junit.xml and summary.md",
            [request](const std::string& text) { request->out = text; });
  add.examples(
      "Examples:\n"
      "  lockstep report lockstep-results --out site\n"
      "  lockstep report tonight/node* --baseline last-night --out site\n"
      "  lockstep report tonight --baseline site --out site");
  return [runs, request] {
    if (runs->empty()) throw Error("report needs a folder of runs, such as lockstep-results");
    if (request->out.empty()) throw Error("report needs --out DIR, the folder to write");
    request->runs.assign(runs->begin(), runs->end());
    const merge::Outcome outcome = merge::merge_runs(*request);
    print(outcome.summary);
    return outcome.complaint.empty() ? outcome.exit_status : complain(outcome.complaint);
  };
}

Action declare_accept(Declarer& add) {
  const auto words = std::make_shared<std::vector<std::string>>();
  const auto request = std::make_shared<merge::AcceptRequest>();
  add.words("WORDS",
            "The --out of a report, and then the targets or nodes whose losses are in order; * is any text",
            *words);
  add.value("--case", "GLOB", "Only the loss of these cases; may be given again",
            [request](const std::string& text) { request->cases.push_back(text); });
  add.value("--why", "TEXT", "The reason, which the page will show",
            [request](const std::string& text) { request->why = text; });
  add.examples(
      "Examples:\n"
      "  lockstep accept site '*'\n"
      "  lockstep accept site cupy-cpu --case 'reduce/*' --why 'not in this build'\n"
      "  lockstep accept nights/latest/site gpu07 --why retired");
  return [words, request] {
    if (words->size() < 2)
      throw Error(
          "accept needs a site, and then the targets or nodes whose losses to accept, or '*' for all");
    request->site = words->front();
    request->names.assign(words->begin() + 1, words->end());
    return print(merge::accept_losses(*request));
  };
}

}  // namespace lockstep
