#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "base/files.hpp"
#include "base/system/disk_cache.hpp"
#include "engine/known/known.hpp"
#include "engine/trial/outcome.hpp"
#include "reports/result.hpp"

namespace lockstep {

// How much may be asked of a backend that is slow to compile or to copy.
struct Budget {
  std::uint64_t programs = UINT64_MAX;  // in a quick case that has many of one kind
  unsigned sweep_bits = 32;             // a sweep takes at most 2 to this power of inputs
  bool generates = true;                // or else a sweep's inputs are made here, and sent as arrays
  bool compiles_each_shape = false;
  bool compiles_each_fold = false;            // the same, for reductions and scans
  std::chrono::duration<double> duration{0};  // for a case that draws its programs to go on
};

// Gets a trial and the means to run it, and gives its outcome.
using Watch = std::function<Outcome(const Trial&, const Attempt&)>;

class ProcessLauncher;

// What the cases that run no program need of a target.
struct TargetSetup {
  std::string headers;  // the toolkit's folder of them, if it has one
  std::string fault;    // the name of the planted one
  bool is_built_in = false;
  ProcessLauncher* launcher = nullptr;  // for the runtime suite
};

// What every case of a run shares.
struct RunContext {
  Backend& backend;
  const Dialect& dialect;
  std::uint64_t seed = 0;
  unsigned threads = 1;
  fs::path folder;                      // the report's
  const DiskCache* verdicts = nullptr;  // where sweeps remember theirs, if anywhere
  Known* known = nullptr;
  Budget budget;

  // Any thread may call this, to say that a long case is still making progress.
  std::function<void()> alive = [] {};
  // Gets a case's result as it stands at its first failure, in case the process does not outlive the rest.
  std::function<void(const CaseResult&)> failing = [](const CaseResult&) {};
  Watch watch;  // if there is one, every trial goes through it
  TargetSetup setup;
};

}  // namespace lockstep
