#pragma once

#include <cstddef>
#include <functional>

namespace lockstep {

// The number of processors in this process's affinity mask.
unsigned available_processors();

// Calls `work` once for each index below `count`, on at most `threads` threads, the caller's among them.
// After an exception no new index is started, and the first exception is rethrown.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

}  // namespace lockstep
