#pragma once

#include <array>
#include <string>
#include <vector>

#include "engine/trial/outcome.hpp"
#include "reports/result.hpp"

namespace lockstep {

// The status of a case that a backend has refused.
Status status_for(NoResult::Kind kind);

// Adds up a case's counts, notes and errors, from which its status follows. `is_fixed` says whether the
// inputs are the same under every seed.
class ResultBuilder {
 public:
  explicit ResultBuilder(std::string id) : result_{.id = std::move(id)} {}

  void count(const Tally& tally, bool is_fixed);
  // One judgement that is about no values.
  void count_claim(bool is_right);
  void count_by_digest(std::uint64_t values) { result_.by_digest = result_.by_digest.value_or(0) + values; }

  // Keeps the simplest wrong value of each class that has no example yet.
  void add_examples(const Trial& trial, const Outcome& outcome);
  void measure(double error_in_ulp, std::vector<ShownValue> operands);
  void note(const std::string& line);
  void add_out_of_bounds_write(const std::string& description);

  // Returns its count among the errors, or null if the refusal is no failure.
  const FailureCount* add_refusal(const NoResult& refusal, bool is_fixed);

  // What is set as it is, and not added up.
  [[nodiscard]] CaseResult& fields() { return result_; }
  [[nodiscard]] const CaseResult& fields() const { return result_; }

  [[nodiscard]] CaseResult build(bool is_seeded) const;

 private:
  Tally tally_;
  Tally on_fixed_inputs_;
  std::array<std::string, kClasses> examples_;
  CaseResult result_;
};

}  // namespace lockstep
