#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "backends/system/disk_cache.hpp"
#include "base/files.hpp"
#include "images/picture.hpp"
#include "reports/result.hpp"
#include "suites/case.hpp"
#include "suites/support/shrink.hpp"

namespace lockstep {

// What every case of a run shares.
struct Bench {
  Backend& backend;
  const Dialect& dialect;
  std::uint64_t seed = 0;
  unsigned threads = 1;
  fs::path folder;                      // the report's
  const DiskCache* verdicts = nullptr;  // where sweeps remember theirs, if anywhere

  // Any thread may call this, to say that a long case is still getting on.
  std::function<void()> alive = [] {};
  // Gets a case's result as it stands at its first failure, in case the process does not outlive the rest.
  std::function<void(const CaseResult&)> failing = [](const CaseResult&) {};
};

// The folder, beside a report, for the pictures of failed cases.
inline constexpr std::string_view kPicturesFolder = "pictures";

struct CaseRun {
  CaseResult result;
  bool spoiled = false;  // the backend cannot be used again in this process
};

// Runs a case or, on a backend that only compiles, sees that its programs did.
CaseRun run_case(const Case& subject, const Bench& bench);

// A case's hold on the backend and on its own result.
class Check {
 public:
  Check(const std::string& id, const Bench& bench);

  // Runs a trial that must agree with the oracle, and counts it. The case's first mismatch is its witness.
  Outcome expect(const Trial& trial);

  // Runs a trial and records nothing.
  [[nodiscard]] Outcome attempt(const Trial& trial) const;

  // For what a case judges itself, such as a law between results.
  void count(const Tally& tally);
  void count_sweep(const Tally& tally, std::uint64_t by_digest);
  void measure(double error_in_ulp, std::vector<ShownValue> operands);
  void mind(const std::string& stray_write);  // which fails the case, unless it is empty
  void offer(Witness witness);

  [[nodiscard]] const Bench& bench() const { return bench_; }

  void note(const std::string& line);

  // The first pair that a case gives is written beside the report, with its difference.
  void illustrate(Picture expected, Picture actual);

  [[nodiscard]] bool failed() const { return tally_.mismatched != 0 || strayed_; }

  // Tries something simpler than what has failed. If `steps` fail too, their witness and pictures replace the
  // case's. Nothing is counted, so a fault that does not recur still fails the case.
  bool narrow(const std::function<void(Check&)>& steps);

  // Random bits that depend on the case's id, the seed and the number of earlier calls.
  std::uint64_t random();

 private:
  friend CaseRun run_case(const Case& subject, const Bench& bench);

  [[nodiscard]] CaseResult result() const;
  void announce();
  void write_pictures();

  const Bench& bench_;
  std::uint64_t stream_;
  std::uint64_t drawn_ = 0;
  Tally tally_;
  bool strayed_ = false;
  bool announced_ = false;
  std::optional<Failure> failure_;
  std::optional<std::pair<Picture, Picture>> pictures_;
  CaseResult result_;
};

}  // namespace lockstep
