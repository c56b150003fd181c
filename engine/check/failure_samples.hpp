#pragma once

#include <optional>
#include <vector>

#include "engine/trial/outcome.hpp"
#include "oracles/causes/diagnose.hpp"
#include "reports/result.hpp"

namespace lockstep {

// The evidence of one failing case: a bounded sample of the wrong and the right values of its failing trials.
class FailureSamples {
 public:
  explicit FailureSamples(const Dialect& dialect) : dialect_(dialect) {}

  // A trial with no mismatch adds nothing.
  void add(const Trial& trial, const Outcome& outcome);
  void add(Observation observation);

  // Adds the smallest failure. If that leaves few values, its program is tried on many more beside its own.
  // With `alone`, the trials of other programs are dropped, since they may fail for other causes.
  void complete(const Failure& smallest, bool alone, const Attempt& attempt);

  // Nothing, if it is empty.
  [[nodiscard]] std::optional<Diagnosis> diagnosis();

  [[nodiscard]] const ErrorPlot& plot() const { return plot_; }

 private:
  void start_over();
  void keep(const Trial& trial, const Outcome& outcome);

  const Dialect& dialect_;
  std::vector<Observation> observations_;
  std::uint64_t elements_ = 0;
  std::uint64_t values_ = 0;
  ErrorPlot plot_;
};

}  // namespace lockstep
