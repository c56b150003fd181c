#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/trial/outcome.hpp"
#include "reports/result.hpp"

namespace lockstep {

// The errors that one case has met, each as a glob by which an expectation file would know it again.
class ErrorLog {
 public:
  // Finds out which of the error's numbers come from the trial, and gives `seen` a glob without them. False
  // if that says nothing new.
  bool describe(const Trial& trial, const NoResult& refusal, const Attempt& attempt, SeenError seen = {});

  // For an error that came with no trial.
  void add(const std::string& headline);

  [[nodiscard]] bool has(const std::string& error) const;
  // Gives all that match the error that counterexample.
  void set_counterexample(const std::string& error, const std::string& case_text);

  [[nodiscard]] const std::vector<SeenError>& all() const { return errors_; }

  std::optional<Trial> first_refused;

 private:
  std::vector<SeenError> errors_;
};

// A case has too few launches for its count of errors to show that an erratic one has become steady. So this
// tries many times, and throws NoResult if the trial never runs.
void require_erratic(const Trial& trial, const NoResult& refusal, const Attempt& attempt);

}  // namespace lockstep
