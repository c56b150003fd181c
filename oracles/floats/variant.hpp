#pragma once

#include <string_view>

#include "oracles/floats/format.hpp"
#include "oracles/program/operation.hpp"

namespace lockstep {

// A float operation as a real function and a way to round it: add_rz is add toward zero, and fast_sin is sin.
struct Variant {
  Variant(const Operation& operation, Type operands, Type result);

  std::string_view function;
  Rounding rounding = Rounding::Nearest;
  bool saturates = false;
  Type type;
  Type second_type;  // of operand b
  Type result_type;
  unsigned arity;
};

}  // namespace lockstep
