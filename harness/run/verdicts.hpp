#pragma once

#include <functional>
#include <vector>

#include "harness/run/journal.hpp"
#include "harness/run/supervisor/supervisor.hpp"

// From what workers say of a case to its verdict. A failure is run again in a new worker, to tell `flaky`
// from `fail`; a kill from outside or a full disk fails no case.
namespace lockstep {

class Verdicts {
 public:
  // `results` are those of the job's cases, in its order, and start as skipped.
  Verdicts(const Job& job, std::vector<CaseResult>& results);

  // What an earlier attempt at this run found.
  void recall(std::size_t number, Phase phase, CaseResult result);

  // Runs all that is not final. `changed` is called whenever a case gets further. Throws as `supervise` does.
  void reach(unsigned reruns, const Observer& observer, const std::function<void(std::size_t)>& changed);

  [[nodiscard]] Phase phase(std::size_t number) const { return phases_[number]; }
  [[nodiscard]] std::size_t count(Phase phase) const;
  [[nodiscard]] bool has_ended(std::size_t number) const { return phases_[number] >= Phase::First; }

 private:
  using Take = std::function<void(std::size_t, CaseResult)>;

  void run(Job job, bool are_reruns, const Take& take);
  void take_first(std::size_t number, CaseResult result, bool will_rerun);
  void take_rerun(std::size_t number, const CaseResult& again, bool is_last);
  void set(std::size_t number, Phase phase);

  const Job& job_;
  std::vector<CaseResult>& results_;
  std::vector<Phase> phases_;
  Observer observer_;
  std::function<void(std::size_t)> changed_;
};

}  // namespace lockstep
