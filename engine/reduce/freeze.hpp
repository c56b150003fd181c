#pragma once

#include <cstddef>
#include <vector>

#include "program/trial.hpp"

namespace lockstep {

// Adds an input that holds the right values of those expressions, as they are after the first `statements`
// statements, and returns its first component. What is cut out of a program lives on in this way, so the rest
// keeps its operands. The statements' results move up by one number.
Expr add_frozen(Trial& trial, std::size_t statements, std::vector<Expr> components);

}  // namespace lockstep
