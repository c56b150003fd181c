#pragma once

#include <span>

#include "oracles/application.hpp"
#include "program/operation.hpp"

namespace lockstep {

// What `operation` means from `type` to `result_type`.
Meaning meaning_of(const Operation& operation, Type type, Type result_type);

// The same, for one element.
Answer answer_of(const Operation& operation, Type type, Type result_type, std::span<const Bits> operands);

}  // namespace lockstep
