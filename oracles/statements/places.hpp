#pragma once

#include <map>

#include "oracles/statements/meaning.hpp"

// What gathers, scatters and fetches share. Their first operand is a table, and their second a place in it.
namespace lockstep {

// If they are not, the task is not safe.
bool require_places_inside(Task& task, bool may_be_several = false);

// The elements that update each place.
std::map<Bits, Elements> updates_by_place(const Task& task);

// The elements that update one place, and that place.
Sources updates_of(const Task& task, Bits place);

// Whether an update combines the old value with its own by an element-wise operation.
bool accumulates(const Task& task);

// What one element leaves where it found `old`.
Bits after_update(const Task& task, Bits old, std::uint64_t element);

}  // namespace lockstep
