#pragma once

#include <cstddef>

#include "program/trial.hpp"

// Changes to a trial's program, after which its values and views must follow.
namespace lockstep {

// Adds a dense array to the inputs, and returns its value. The statements' results move up by one number.
Expr add_array(Trial& trial, Type type, const Shape& shape, Column values, unsigned components = 1);

// Drops the statements and inputs that no output depends on, and declares all that is left anew. An
// element-wise program's inputs are then named a, b, c and so on, as they are first read. `before` is the
// trial that it was made from. Throws an Error if it is not well formed.
Trial tidied(Trial trial, const Trial& before);

}  // namespace lockstep
