#pragma once

#include <cstdint>
#include <vector>

#include "oracles/expressions/marks.hpp"
#include "oracles/judge/reported_case.hpp"

// Judges the observed values of a case in which some values were printed with few digits, and so stand for
// intervals.
namespace lockstep {

enum class Standing : std::uint8_t { Right, Allowed, Wrong, Unjudged };

struct Judgement {
  Standing standing = Standing::Unjudged;
  Marks reasons = 0;  // of mark::kReasons; with none, the digits are too few
};

// A dialect, and the part of it that gives the right values.
struct Dialects {
  const Dialect& exact;
  const Dialect& whole;
};

// A ruling for each observed value that is `chosen`, by its number. A value is wrong only if no values in the
// intervals could give it.
std::vector<Judgement> judge_rounded(const CaseFile& file, const Dialects& dialects,
                                     const std::vector<std::size_t>& chosen);

}  // namespace lockstep
