#pragma once

#include <array>
#include <string_view>

#include "oracles/floats/format.hpp"
#include "program/operation.hpp"

namespace lockstep {

// A float operation as a real function and a way to round it: add_rz is add toward zero, and fast_sin is sin.
struct Variant {
  Variant(const Operation& operation, Type operands, Type result);

  std::string_view function;
  Rounding rounding = Rounding::Nearest;
  bool saturates = false;
  bool clips = false;
  Type type;
  std::array<Type, 3> operand_types;  // T for any that it lacks
  Type result_type;
  unsigned arity = 0;

  // The place of operand n, if there is such a float, and else that of the first float.
  [[nodiscard]] std::size_t float_operand(std::size_t n) const {
    if (n < arity && is_float(operand_types.at(n))) return n;
    return operand_types[0] == type ? 0 : 1;
  }
};

}  // namespace lockstep
