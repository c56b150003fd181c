#pragma once

#include <string>
#include <vector>

#include "backends/standalone.hpp"
#include "engine/trial/outcome.hpp"

// The right answers, as a stand-alone program is given them.
namespace lockstep {

// All that the judge accepts for value number `at` of an output, in order.
std::vector<BitRange> accepted_ranges(const Accepted& accepted, std::uint64_t at);

// For value `number` of the launch's output, which is value `at` of `expected`.
Probe probe_for(const Program& program, const Launch& launch, std::size_t output, std::uint64_t number,
                const Expected& expected, std::uint64_t at);

struct Replay {
  Launch launch;
  std::vector<Probe> probes;
  std::optional<InputChange> changed_input;
};

// A trial's launch, with probes for its wrong values and its first few others. `seen` is null if it gave no
// values. The backend runs it again if it wrote out of bounds, to see where. Throws NoResult if no one value
// can show what was wrong.
Replay replay_of(const Trial& trial, const Outcome* seen, const Dialect& dialect, Backend& backend);

}  // namespace lockstep
