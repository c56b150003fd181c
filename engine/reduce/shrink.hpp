#pragma once

#include <functional>

#include "engine/trial/trial.hpp"

namespace lockstep {

// How far an element's operands are from zero, for choosing the simplest of several.
double size_of_operands(const Trial& trial, std::uint64_t element);

// The one with the simplest operands, among those of these classes. There must be one.
Mismatch simplest_mismatch(const Trial& trial, const Outcome& outcome, ClassSet classes);

// Makes a failure as small as it will go, in place: first its shape, then its values. `failure` is a real one
// at every moment, so nothing is lost if an attempt throws. The program stays as it is: nothing is compiled.
void shrink(Failure& failure, const Attempt& attempt);

}  // namespace lockstep
