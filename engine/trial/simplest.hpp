#pragma once

#include <cstdint>

#include "engine/trial/outcome.hpp"

// Which of several values, or wrong elements, is the plainest to show.
namespace lockstep {

// Zero is simplest, then floats by how far their exponents are from 1's and how many digits they have.
double size_of_float(Type type, Bits bits);

// How far an element's operands are from zero. It is 0 unless they are the element's own.
double size_of_operands(const Trial& trial, std::uint64_t element);

// The one with the simplest operands, or else the first, among those of these classes. There must be one.
Mismatch simplest_mismatch(const Trial& trial, const Outcome& outcome, ClassSet classes);

}  // namespace lockstep
