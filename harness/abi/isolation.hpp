#pragma once

#include <optional>

// Some sources make libclang overflow its stack or run for ever, and the command must still say so and exit
// with 2.
namespace lockstep {

// Forks, and returns nothing in the child. The parent waits and gets the child's exit status; it throws an
// Error if the child crashes or takes longer than `seconds`.
std::optional<int> continue_in_child(unsigned seconds);

// For the child, once libclang has finished.
void lift_time_limit();

}  // namespace lockstep
