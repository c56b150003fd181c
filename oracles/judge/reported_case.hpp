#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "oracles/expressions/evaluate.hpp"
#include "oracles/values/printed_digits.hpp"

namespace lockstep {

inline constexpr std::uint64_t kMostHeldElements = 1U << 24U;

// One reported mismatch: a program of rank 1 with one output, and its inputs.
struct CaseFile {
  std::string title;
  std::string source;
  Program program;
  std::vector<Column> inputs;
  std::uint64_t count = 0;
  Column observed;  // what the reporter saw, from element `at` on
  std::uint64_t at = 0;
  Table table;

  // Of values that were printed with few digits. Inputs beyond the end are exact.
  std::vector<Places> input_places;
  Places observed_places;

  [[nodiscard]] bool is_rounded(std::size_t input) const {
    return input < input_places.size() && !input_places[input].empty();
  }
  [[nodiscard]] Place place_of(std::size_t input, std::uint64_t element) const;
  [[nodiscard]] ValueRange observed_range(std::size_t i) const;
  [[nodiscard]] std::vector<std::string> rounded_inputs() const;
  [[nodiscard]] bool has_rounded_values() const {
    return !observed_places.empty() || !rounded_inputs().empty();
  }

  // Then it is element-wise, has no array, and must be judged in pieces.
  [[nodiscard]] bool is_huge() const { return count > kMostHeldElements; }
};

}  // namespace lockstep
