#pragma once

#include <span>

#include "oracles/causes/diagnosis.hpp"
#include "oracles/causes/observation.hpp"

namespace lockstep {

// Names the models that reproduce every value of every observation that has a wrong one. Unless those were
// reported, it takes strong evidence. The smallest observation should come first: it screens the models.
Diagnosis diagnose(std::span<const Observation> observations, const Dialect& dialect);

enum class Standing : std::uint8_t { Right, Allowed, Wrong, Unjudged };

struct Explanation {
  Column expected;                  // for the observed elements; with none, for those from `at` on
  std::vector<Standing> standings;  // one for each observed value
  Diagnosis diagnosis;              // of those that the dialect allows too, unless by a bound on the error
  std::string why_unjudged;         // if any is
};

// Of a case with no observed values, no more than this many right ones are given.
inline constexpr std::uint64_t kMostExpected = 1U << 16U;

// Throws an Error if the case has no right values, as when a place is outside its table.
Explanation explain(const CaseFile& file, const Dialect& dialect);

}  // namespace lockstep
