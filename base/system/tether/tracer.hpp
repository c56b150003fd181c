#pragma once

namespace lockstep {

// From now on, each path that this process or a descendant uses is in the trace before the use takes place.
// Where the machine forbids that, the trace says so and the process goes on untraced.
void start_tracing(const char* trace);

}  // namespace lockstep
