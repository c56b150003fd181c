#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "base/files.hpp"
#include "base/system/disk_cache.hpp"
#include "engine/case.hpp"
#include "engine/check/dossier.hpp"
#include "engine/known/failure_log.hpp"
#include "engine/known/known.hpp"
#include "engine/reduce/shrink.hpp"
#include "images/picture.hpp"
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

class Stage;

// What the cases that run no program need of a target.
struct Premises {
  std::string headers;  // the toolkit's folder of them, if it has one
  std::string fault;    // the name of the planted one
  bool is_built_in = false;
  Stage* stage = nullptr;  // for the runtime suite
};

// What every case of a run shares.
struct Bench {
  Backend& backend;
  const Dialect& dialect;
  std::uint64_t seed = 0;
  unsigned threads = 1;
  fs::path folder;                      // the report's
  const DiskCache* verdicts = nullptr;  // where sweeps remember theirs, if anywhere
  Known* known = nullptr;
  Budget budget;

  // Any thread may call this, to say that a long case is still getting on.
  std::function<void()> alive = [] {};
  // Gets a case's result as it stands at its first failure, in case the process does not outlive the rest.
  std::function<void(const CaseResult&)> failing = [](const CaseResult&) {};
  Watch watch;  // if there is one, every trial goes through it
  Premises premises;
};

// The folder, beside a report, for the pictures of failed cases.
inline constexpr std::string_view kPicturesFolder = "pictures";

struct CaseRun {
  CaseResult result;
  bool spoiled = false;            // the backend cannot be used again in this process
  std::optional<Failure> failure;  // shrunk
};

// Runs a case or, on a backend that only compiles, sees that its programs did.
CaseRun run_case(const Case& subject, const Bench& bench);

// What call number `n` of Check::random gives.
std::uint64_t random_of(const std::string& id, std::uint64_t seed, std::uint64_t n);

// A case's hold on the backend and on its own result.
class Check {
 public:
  Check(const std::string& id, const Bench& bench);

  // Runs a trial that must agree with the oracle, and counts it. The first mismatch that no known failure
  // covers is the one reported.
  Outcome expect(const Trial& trial);

  // The same for an outcome that `attempt` gave.
  void take(const Trial& trial, const Outcome& outcome);

  // The same for a case that finds out itself which known failures excuse its values, and describes the rest.
  void take(const Trial& trial, const Outcome& outcome, std::span<const WrongValue> values);

  // Runs a trial and records nothing.
  [[nodiscard]] Outcome attempt(const Trial& trial) const;

  // Takes steps that the backend may refuse without costing the case its later ones. False if it can take no
  // more.
  bool survive(const std::function<void()>& steps);

  // For what a case judges itself, such as a law between results. It must also `log` the launches behind any
  // mismatch, or else no known failure can excuse that.
  void count(const Tally& tally);
  // Holds a launch's wrong values to the known failures, and keeps them as evidence, without counting them.
  void log(const Trial& trial, const Outcome& outcome);
  // The same for a launch that is too long to hold.
  void log(const WrongCount& count);

  // Counts one judgement that is about no values, and returns `is_right`. The first line of `otherwise` is
  // then an error, by which expectations know it.
  bool holds(bool is_right, const std::string& otherwise);
  void count_sweep(const Tally& tally, std::uint64_t by_digest);
  void measure(double error_in_ulp, std::vector<ShownValue> operands);
  void mind(const std::string& stray_write);  // which fails the case, unless it is empty
  void offer(Witness witness);
  [[nodiscard]] Dossier& dossier() { return dossier_; }  // for the values behind such a failure
  [[nodiscard]] FailureLog& failure_log() { return log_; }

  // The known failures that are `wanted`, and whose witnesses still fail. The result says what became of
  // each.
  Entries standing(const std::function<bool(const KnownFailure&)>& wanted);

  // For an error that the case has put down to a known failure, and does not pass on.
  void excuse_error(const KnownFailure& cause) { log_.add_error(&cause, inputs_are_fixed_); }

  // Describes the fault behind a small failure, from launches that are not counted, and adds that to the
  // result. `others` are programs that may have it too.
  SeenFault add_fault(const Failure& smallest, std::span<const Trial> others);
  void add_fault(SeenFault fault) { faults_.push_back(std::move(fault)); }

  // Finds out how to know a trial's error again on other inputs, and gives `seen` that glob. False if that
  // says nothing new.
  bool describe_error(const Trial& trial, const NoResult& refusal, SeenError seen = {});

  // The first program that is offered, if it takes only arrays, is the one for the case's survey.
  void offer_for_survey(const Trial& trial);

  // For a case that counts them itself.
  void set_programs_lacked(std::uint64_t count) { result_.programs_lacked = count; }

  [[nodiscard]] const std::string& id() const { return result_.id; }
  [[nodiscard]] const Bench& bench() const { return bench_; }

  void note(const std::string& line);

  // The first pair that a case gives is written beside the report, with its difference.
  void illustrate(Picture expected, Picture actual);

  // Whether a value was wrong in a way that is not known. Only that is worth shrinking.
  [[nodiscard]] bool failed() const { return log_.has_unexcused_values() || result_.strayed; }

  // Tries something simpler than what has failed. If `steps` fail too, their witness and pictures replace the
  // case's. Nothing is counted, so a fault that does not recur still fails the case.
  bool narrow(const std::function<void(Check&)>& steps);

  // Random bits that depend on the case's id, the seed and the number of earlier calls.
  std::uint64_t random();

 private:
  friend class CaseRunner;

  // One that only tries something for this one.
  [[nodiscard]] Check aside() const;
  [[nodiscard]] CaseResult result() const;
  [[nodiscard]] WrongValues wrong_values() const;
  [[nodiscard]] CaseResult run_witness(const CaseFile& file, bool with_survey) const;
  void pin_witness(SeenFault& fault, bool with_survey) const;
  void survey(const Trial& like);
  // What the case's random inputs give under that seed.
  WrongCount run_under(std::uint64_t seed, const Case& subject);
  void examine_error(const Trial& trial, const NoResult& refusal);
  void add_samples(const Trial& trial, const Outcome& outcome, std::span<const WrongValue> values);
  [[nodiscard]] bool has_described(const std::string& error) const;
  void record(const NoResult& refusal);
  void announce();

  const Bench& bench_;
  std::uint64_t drawn_ = 0;
  bool inputs_are_fixed_ = true;  // nothing has been drawn in these steps
  Tally tally_;
  Tally on_fixed_inputs_;
  std::array<std::string, kClasses> examples_;
  bool was_offered_a_program_ = false;
  std::optional<Program> surveyed_program_;
  std::optional<Trial> refused_;  // the first to end in an error
  std::vector<const Excuse*> excuses_;
  bool spoiled_ = false;
  bool announced_ = false;
  bool is_aside_ = false;
  Check* surveys_for_ = nullptr;  // if it runs that one's case under another seed
  std::optional<Failure> failure_;
  FailureLog log_{bench_.dialect};
  std::vector<SeenFault> faults_;
  std::vector<SeenError> errors_;
  Dossier dossier_{bench_.dialect};
  std::optional<std::pair<Picture, Picture>> pictures_;
  CaseResult result_;
};

// The status of a case that a backend has refused.
Status status_for(NoResult::Kind kind);

}  // namespace lockstep
