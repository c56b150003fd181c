#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

// What the fault models make of some wrong values. docs/report-json.md describes each field.
namespace lockstep {

struct Cause {
  std::string id;
  std::string summary;
  std::string fix;
  std::string detail;  // the form of the mistake that fits, and where
  bool tied = false;   // the values cannot tell it from the first cause; true of the first if any other is
};

struct Evidence {
  std::uint64_t values = 0;  // those that the models were held to
  std::uint64_t wrong = 0;
  std::uint64_t bits = 0;  // an estimate: a wrong model fits by chance once in 2 to this power
  std::string strength;    // "weak", "moderate" or "strong"; empty if no model fits
};

// Other inputs, for which the models that fit give different results.
struct Experiment {
  using Named = std::vector<std::pair<std::string, std::string>>;

  Named inputs;  // those that change: "a" and "1, 2, 3", or "a[2]" and "7"
  std::uint64_t element = 0;
  std::string expected;
  Named results;  // by the model's id
};

struct Diagnosis {
  std::vector<Cause> causes;  // the likeliest first
  Evidence evidence;
  std::string pattern;  // what the wrong values have in common, if there is no cause

  // Only for reported values.
  std::vector<Cause> guesses;  // models that fit, and assume more than the values show
  std::vector<Experiment> experiments;
};

}  // namespace lockstep
