#pragma once

#include <cstdint>
#include <vector>

#include "reports/merge/night.hpp"

// Tells a run that has been merged before from a new one, wherever its report lies and however it was saved.
namespace lockstep::merge {

RunStamp stamp_of_run(const Scanned& report, const fs::path& file);

// The same for nights of the same runs.
std::uint64_t mark_of(const std::vector<RunStamp>& stamps);

// Whether these runs are the night that left the stamps, perhaps resumed or run again in part.
bool is_same_night(const Night& night, const Names& names, const std::vector<RunStamp>& stamps);

// Turns each report that is left from the baseline's night, or from one before it, into a gap.
void set_aside_leftovers(Night& night, const Names& names, const std::vector<RunStamp>& baseline);

}  // namespace lockstep::merge
