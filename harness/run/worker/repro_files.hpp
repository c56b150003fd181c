#pragma once

#include <functional>
#include <string>

#include "engine/check/check.hpp"
#include "engine/check/run_case.hpp"
#include "harness/run/supervisor/messages.hpp"

// What a worker leaves for `repro` about one case, in the job's folder for that.
namespace lockstep {

struct ReproFiles {
  std::optional<CaseFile> file;
  std::string why_no_file;
  Standalone program;  // with no text if there is none
  std::string why_no_program;
  std::string example;  // of what the program shows: "a = 1, b = 0.1: 10, not 9"
  Column seen;          // for a case file: the backend's values in place of the observed ones
};

// Runs the case with that backend and that watch.
using WatchedRun = std::function<CaseRun(Backend&, const Watch&)>;

// For the worker. A target that only compiles gets a program too, to be taken to a card.
CaseRun run_for_evidence(const Job& job, const Case& subject, Backend& backend, const Dialect& dialect,
                         const WatchedRun& run);

// If a worker died in one of the case's trials, has the next one stop short of it and leave evidence for it.
// False if none did.
bool stop_before_death(const Job& job, const std::string& id);

ReproFiles read_evidence(const Job& job, const std::string& id);

}  // namespace lockstep
