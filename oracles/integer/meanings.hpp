#pragma once

#include <span>

#include "oracles/application.hpp"

namespace lockstep {

// Operations whose operands and result are integers or bools.
std::span<const NamedMeaning> integer_meanings();

}  // namespace lockstep
