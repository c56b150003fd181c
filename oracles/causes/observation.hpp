#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "oracles/judge/reported_case.hpp"
#include "oracles/programs/answer.hpp"

namespace lockstep {

// One value of an output, right or wrong, as a backend gave it.
struct ObservedValue {
  std::size_t output = 0;
  std::uint64_t at = 0;  // its number there, with an element's components side by side
  Bits bits = 0;
  double margin = 0;  // how near a model must come, if a report has few digits
};

// A launch, and some or all of its results.
struct Observation {
  Trial trial;
  std::vector<ObservedValue> seen;

  bool is_huge = false;       // its arrays are then as a PieceOracle takes them
  bool is_reported = false;   // by a person, who may not know how the values reached the kernel
  std::vector<Bits> poisons;  // what each output's values held before, if that is known
};

Observation observation_of(const CaseFile& file);

}  // namespace lockstep
