#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "oracles/values/printed_digits.hpp"
#include "program/trial.hpp"

namespace lockstep {

inline constexpr std::uint64_t kMostHeldElements = 1U << 24U;

// What a case file holds: a trial, and what someone saw of one of its outputs.
struct CaseFile {
  std::string title;
  std::string source;
  Trial trial;

  std::size_t output = 0;  // the one that was observed
  Column observed;         // its values from number `at` on, with an element's components side by side
  std::uint64_t at = 0;

  // Of values that were printed with few digits. Inputs beyond the end are exact.
  std::vector<Places> input_places;
  Places observed_places;

  [[nodiscard]] Type observed_type() const { return trial.program.outputs[output].type(); }
  [[nodiscard]] bool is_rounded(std::size_t input) const {
    return input < input_places.size() && !input_places[input].empty();
  }
  // Of an input's value with that number.
  [[nodiscard]] Place place_of(std::size_t input, std::uint64_t number) const;
  [[nodiscard]] ValueRange observed_range(std::size_t i) const;
  [[nodiscard]] std::vector<std::string> rounded_inputs() const;
  [[nodiscard]] bool has_rounded_values() const {
    return !observed_places.empty() || !rounded_inputs().empty();
  }

  // Then it must be judged in pieces, and its arrays are as a PieceOracle takes them.
  [[nodiscard]] bool is_huge() const { return trial.count() > kMostHeldElements; }
};

}  // namespace lockstep
