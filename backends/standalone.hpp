#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "program/launch.hpp"

// A program that repeats one launch with nothing of Lockstep's; see docs/repro.md. A backend writes it, and
// is told what to look for, since it must not know the right answers.
namespace lockstep {

// From `low` to `high`, both included.
struct BitRange {
  Bits low = 0;
  Bits high = 0;
};

// One value that the program looks at.
struct Probe {
  std::size_t output = 0;
  std::uint64_t place = 0;              // in the output's buffer, counted in values
  std::optional<std::uint64_t> number;  // among the output's own values; none for a place between them
  std::string name;                     // this and the next are printable ASCII, with no quote or backslash
  std::string expected;
  std::vector<BitRange> accepted;
};

struct ReproducerSpec {
  std::vector<Probe> probes;
  // Whether a launch that gives no values shows the fault. Where wrong values were seen, it shows something
  // else.
  bool shows_errors = false;
  std::string error;                         // the first word of the one that was seen, if any
  unsigned seconds = 0;                      // after which the launch counts as hung
  std::optional<InputChange> changed_input;  // if that is what was seen
};

struct Standalone {
  std::string suffix;   // of its file's name
  std::string comment;  // what makes the rest of a line one
  std::string text;
};

}  // namespace lockstep
