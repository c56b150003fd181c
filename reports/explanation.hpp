#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reports/result.hpp"

// Diagnoses as text for people. As in terminal.hpp, no text from here can drive a terminal.
namespace lockstep {

struct ExplainedValue {
  std::vector<std::string> inputs;  // in decimal, one for each of the case's `input_names`
  ShownValue expected;
  std::optional<ShownValue> observed;
  std::string standing;  // of that: "right", "allowed", "unjudged" or "wrong"
};

// What `explain` found of one case.
struct ExplainedCase {
  std::string title;
  std::string expression;
  std::string type;
  std::string dialect;
  std::uint64_t results = 0;           // in the whole output
  std::uint64_t at = 0;                // the number of the first of `values`
  std::vector<std::string> constants;  // "b = 13"
  std::vector<std::string> input_names;
  std::vector<ExplainedValue> values;
  Diagnosis diagnosis;
  std::string why_unjudged;

  // The worst standing, or "unobserved".
  [[nodiscard]] std::string verdict() const;
};

// In lines: the causes with the usual fix and the evidence, or else the pattern.
std::string diagnosis_text(const Diagnosis& diagnosis);

std::string explanation_text(const ExplainedCase& explained);

// One indented line for each cause among a report's failures, and one for those that have none.
std::string failures_by_cause(const Report& report);

}  // namespace lockstep
