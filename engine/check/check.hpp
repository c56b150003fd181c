#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/case.hpp"
#include "engine/check/draws.hpp"
#include "engine/check/failure_samples.hpp"
#include "engine/check/pictures.hpp"
#include "engine/check/result_builder.hpp"
#include "engine/check/run_context.hpp"
#include "engine/known/error_log.hpp"
#include "engine/known/failure_log.hpp"

namespace lockstep {

// What a case's steps call to run trials and to say what they found. Each job is done by one of its members.
class Check {
 public:
  Check(const std::string& id, const RunContext& context);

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
  bool catch_backend_error(const std::function<void()>& steps);

  // For what a case judges itself, such as a law between results. It must also `log` the launches behind any
  // mismatch, or else no known failure can excuse that.
  void count(const Tally& tally);
  // Holds a launch's wrong values to the known failures, and keeps them as evidence, without counting them.
  void log(const Trial& trial, const Outcome& outcome);
  // The same for a launch that is too long to hold.
  void log(const WrongCount& count);

  // Counts one judgement that is about no values, and returns `is_right`. The first line of `otherwise` is
  // then an error, by which expectations know it.
  bool expect_true(bool is_right, const std::string& otherwise);
  void count_sweep(const Tally& tally, std::uint64_t by_digest);
  void measure(double error_in_ulp, std::vector<ShownValue> operands) {
    result_.measure(error_in_ulp, std::move(operands));
  }
  void record_out_of_bounds_write(
      const std::string& stray_write);  // which fails the case, unless it is empty
  void offer(Counterexample witness);
  [[nodiscard]] FailureSamples& samples() { return samples_; }  // for the values behind such a failure
  [[nodiscard]] FailureLog& failure_log() { return log_; }

  // The known failures that are `wanted`, and whose counterexamples still fail. The result says what became
  // of each.
  Entries still_failing(const std::function<bool(const KnownFailure&)>& wanted);

  // For an error that the case has put down to a known failure, and does not pass on.
  void excuse_error(const KnownFailure& cause) { log_.add_error(&cause, draws_.are_inputs_fixed()); }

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
  void set_programs_lacked(std::uint64_t count) { result_.fields().programs_lacked = count; }

  [[nodiscard]] const std::string& id() const { return result_.fields().id; }
  [[nodiscard]] const RunContext& context() const { return context_; }

  void note(const std::string& line) { result_.note(line); }

  // The first pair that a case gives is written beside the report, with its difference.
  void illustrate(Picture expected, Picture actual);

  // Whether a value was wrong in a way that is not known. Only that is worth reducing.
  [[nodiscard]] bool failed() const { return log_.has_unexcused_values() || result_.fields().strayed; }

  // Tries something simpler than what has failed. If `steps` fail too, their counterexample and pictures
  // replace the case's. Nothing is counted, so a fault that does not recur still fails the case.
  bool try_simpler(const std::function<void(Check&)>& steps);

  // Random bits that depend on the case's id, the seed and the number of earlier calls.
  std::uint64_t random() { return draws_.next(); }

 private:
  friend class CaseRunner;

  // One that only tries something for this one, and whose result is not reported.
  [[nodiscard]] Check scratch(const RunContext& context) const;
  [[nodiscard]] Attempt attempts() const;
  [[nodiscard]] CaseResult result() const;

  void examine_error(const Trial& trial, const NoResult& refusal);
  void add_samples(const Trial& trial, const Outcome& outcome, std::span<const WrongValue> values);
  void record(const NoResult& refusal);
  void announce();

  // These launch more than the case asked for, to hold a failure to an expectation file or to describe it for
  // one. They are in extra_launches.cpp.
  [[nodiscard]] CaseResult run_counterexample(const CaseFile& file, bool with_survey) const;
  void pin_counterexample(SeenFault& fault, bool with_survey) const;
  void survey(const Trial& like);
  WrongCount run_under(std::uint64_t seed,
                       const Case& subject);  // what its random inputs give under that seed

  const RunContext& context_;
  Draws draws_;
  ResultBuilder result_;
  FailureLog log_{context_.dialect};  // which wrong values are known
  ErrorLog errors_;
  FailureSamples samples_{context_.dialect};  // for the diagnosis
  std::optional<Failure> failure_;            // the first that is not known
  std::optional<PicturePair> pictures_;

  std::vector<const KnownFailureCheck*> checked_entries_;
  std::vector<SeenFault> faults_;
  std::optional<Program> surveyed_program_;
  bool was_offered_a_program_ = false;
  bool spoiled_ = false;
  bool announced_ = false;
  bool is_scratch_ = false;
  Check* surveys_for_ = nullptr;  // if it runs that one's case under another seed
};

}  // namespace lockstep
