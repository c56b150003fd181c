#pragma once

#include <cstdint>

#include "program/trial.hpp"

// What a case file leaves unsaid about its views. The reader fills it in, and the writer leaves it out.
namespace lockstep {

// The offset at which a view's lowest place is 0.
std::uint64_t least_offset(TensorView view);

// Numbers the buffers in the order in which the inputs, and then the outputs, name them.
void renumber_buffers(Trial& trial);

// Whether two trials are equal but for the numbers of their buffers.
bool is_same_trial(const Trial& a, const Trial& b);

// Declares as strided each input and output whose innermost stride is not 1, also where it is broadcast.
// Throws an Error if shapes do not fit.
void mark_strided(Trial& trial);

// Whether the trial is element-wise, and has more of a layout than dense rows of one length.
bool keeps_layout_by_default(const Trial& trial);

}  // namespace lockstep
