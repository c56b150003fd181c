#pragma once

#include <span>

#include "formats/cases/case_inputs.hpp"

namespace lockstep {

// With components as a last dimension, if there are several.
Shape shape_of_values(Shape elements, std::size_t components);

// Turns the values that each array's entry gives into the column that the trial needs. The trial's views must
// be verified.
void fill_arrays(const TomlFile& file, const Trial& trial, std::span<InputEntry> entries);

}  // namespace lockstep
