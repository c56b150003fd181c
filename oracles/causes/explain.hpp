#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "oracles/causes/diagnosis.hpp"
#include "oracles/judge/reported_case.hpp"
#include "oracles/judge/rounded.hpp"

namespace lockstep {

struct Explanation {
  Column expected;                  // for the observed elements; with none, for those from `at` on
  std::vector<Standing> standings;  // one for each observed value
  Diagnosis diagnosis;              // of those that the dialect allows too, unless by a bound on the error
  std::string why_unjudged;         // if any is
  std::string note;  // in lines, on values that were printed with few digits; empty if none was
};

// Of a case with no observed values, no more than this many right ones are given.
inline constexpr std::uint64_t kMostExpected = 1U << 16U;

// Throws an Error if the case has no right values, as when a place is outside its table.
Explanation explain(const CaseFile& file, const Dialect& dialect);

}  // namespace lockstep
