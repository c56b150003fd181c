#pragma once

#include <string>
#include <vector>

#include "reports/merge/night.hpp"

namespace lockstep::merge {

// Adds a file of Google Benchmark's JSON. Throws an Error.
void add_measures(Measures& measures, const fs::path& file);

// What most needs a look comes first.
enum class Trend : std::uint8_t { Slower, Error, Faster, Missing, Steady, Unsure, Unmatched };

std::string name_of(Trend trend);

// One benchmark beside the baseline's. A mean of 0 is none.
struct BenchmarkChange {
  std::string target;
  std::string name;
  Measure now;
  Measure before;
  Trend trend = Trend::Unmatched;
  double change = 0;  // as a fraction of the baseline's mean
  double noise = 0;   // the same, where it is known: a change must be larger

  [[nodiscard]] bool is_flagged() const { return trend == Trend::Slower || trend == Trend::Faster; }
};

// By trend, and then the largest change first.
std::vector<BenchmarkChange> compare_measures(const Measures& now, const Measures& before);

}  // namespace lockstep::merge
