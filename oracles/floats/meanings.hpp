#pragma once

#include <span>

#include "oracles/meaning.hpp"

namespace lockstep {

// Operations with a floating-point operand or result.
std::span<const NamedMeaning> float_meanings();

}  // namespace lockstep
