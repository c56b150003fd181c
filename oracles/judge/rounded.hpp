#pragma once

#include <cstdint>
#include <vector>

#include "oracles/judge/reported_case.hpp"

// Judges the observed values of a case in which some values stand for ranges.
namespace lockstep {

enum class Standing : std::uint8_t { Right, Allowed, Wrong, Unjudged };

struct Ruling {
  Standing standing = Standing::Unjudged;
  std::uint8_t reasons = 0;  // of mark::kReasons; with none, the digits are too few
};

// A dialect, and the part of it that gives the right values.
struct Dialects {
  const Dialect& exact;
  const Dialect& whole;
};

// Each of these gives a ruling for each observed value that is `chosen`, by its number. A value is wrong only
// if no values in the ranges could give it.
std::vector<Ruling> judge_rounded_elements(const CaseFile& file, const Dialects& dialects,
                                           const std::vector<std::size_t>& chosen);
std::vector<Ruling> judge_rounded_root(const CaseFile& file, const Dialects& dialects,
                                       const std::vector<std::size_t>& chosen);

// What is stored for an input at one element.
inline ValueRange stored_range(const CaseFile& file, std::size_t n, std::uint64_t element,
                               unsigned component) {
  const Input& input = file.program.inputs[n];
  return range_of(input.type, input_value(input, file.inputs[n], element, component),
                  file.place_of(n, element));
}

}  // namespace lockstep
