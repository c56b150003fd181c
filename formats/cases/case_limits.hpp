#pragma once

#include <cstdint>
#include <span>

#include "program/trial.hpp"

// A file of a few lines can ask for more memory or time than any machine has. Each function throws an Error
// if it does. docs/case-files.md lists the limits.
namespace lockstep {

void require_room_for_inputs(std::uint64_t values);

// Once these three have passed, no count of elements and no place can overflow.
void require_countable(const Shape& shape);
void require_addressable(const TensorView& view);
void require_countable_values(const Program& program, std::span<const TensorView> inputs);

// The oracle must be able to hold the trial, or else to judge it in pieces. It needs no values for this.
void require_affordable(const Trial& trial);

// For a trial that is judged in pieces, where a signed overflow would go unnoticed.
void require_sums_in_range(const Trial& trial);

}  // namespace lockstep
