#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "oracles/program/program.hpp"

namespace lockstep {

// One operation at one type.
struct Subject {
  const Operation* operation;
  Type type;  // the T of its signature
  Type to;    // a conversion's result

  [[nodiscard]] std::string id(std::string_view variant) const;

  // Its operands, as arrays named a, b and c.
  [[nodiscard]] std::vector<Input> operands() const;
  [[nodiscard]] std::vector<Type> types() const { return operand_types(*operation, type); }

  [[nodiscard]] Program program(std::vector<Input> inputs) const;
  [[nodiscard]] Program program() const { return program(operands()); }
};

// Every row of the table of operations, at every integer type that it serves. Conversions also take bools.
std::vector<Subject> integer_subjects();

}  // namespace lockstep
