#pragma once

#include <compare>
#include <cstdint>

#include "reports/merge/scan.hpp"

// How much of a case a night tested, and how much it had to test to lose nothing.
namespace lockstep::merge {

enum class Depth : std::uint8_t {
  None,
  Part,  // some values were judged before it proved unsupported or was skipped
  Compiled,
  Judged
};

// More of each is better.
struct Extent {
  std::uint64_t values = 0;
  std::uint32_t machines = 0;  // that ran it; more than one only for a target with no card
  Depth depth = Depth::None;
  bool is_whole = false;  // the backend lacked no part of it

  auto operator<=>(const Extent&) const = default;
};

// Where a result leaves room for doubt, as one that crashed or drew its inputs does, `seen` is the most that
// it could mean and `due` the least. So an uncertain result never counts as a loss, and never lowers what
// later nights must test.
struct Coverage {
  Extent seen;
  Extent due;  // once it is compared with a baseline, at least what was due there

  auto operator<=>(const Coverage&) const = default;
};

Coverage coverage_of(const ScannedCase& one);

// For a result of which only the status was kept.
Coverage coverage_of(Status status);

Extent most_of(const Extent& a, const Extent& b);
Extent least_of(const Extent& a, const Extent& b);

// The most serious way in which less was seen than is due.
enum class Shortfall : std::uint8_t { None, Depth, Part, Values, Machines };

Shortfall shortfall_of(const Coverage& coverage);

}  // namespace lockstep::merge
