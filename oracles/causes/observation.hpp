#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "oracles/judge/reported_case.hpp"
#include "oracles/statements/roots.hpp"

namespace lockstep {

// One value of an output, right or wrong, as a backend gave it.
struct Sighting {
  std::size_t output = 0;
  std::uint64_t at = 0;  // its number there, with an element's components side by side
  Bits bits = 0;
  double margin = 0;  // how near a model must come, if a report has few digits
};

// A launch, and some or all of its results.
struct Observation {
  Program program;
  Shape shape;
  std::vector<Column> inputs;
  Table table;
  std::vector<Sighting> seen;

  bool is_huge = false;      // its arrays are then as a PieceOracle takes them
  bool is_reported = false;  // by a person, who may not know how the values reached the kernel

  // What only the one who made the launch knows.
  std::vector<View> views;    // one for each input and then each output; none if all are dense
  std::vector<Bits> poisons;  // what each output's values held before
  std::byte padding{};        // between an input's elements

  [[nodiscard]] Question question() const { return {program, shape, inputs, table}; }
};

Observation observation_of(const CaseFile& file);

}  // namespace lockstep
