#pragma once

#include <span>

#include "oracles/meaning.hpp"

namespace lockstep {

// Operations whose operands and result are integers or bools.
std::span<const NamedMeaning> integer_meanings();

}  // namespace lockstep
