#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "program/program.hpp"

namespace lockstep {

// One operation at one type.
struct Subject {
  const Operation* operation;
  Type type;  // the T of its signature
  Type to;    // its result's

  [[nodiscard]] std::string id(std::string_view variant) const;

  [[nodiscard]] std::string_view suite() const;
  [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> names) const;

  // One of the many that differ little from the operation at other types. Most of its cases are nightly.
  [[nodiscard]] bool is_minor() const;

  // Its operands, as arrays named a, b and c.
  [[nodiscard]] std::vector<Input> operands() const;
  [[nodiscard]] std::vector<Type> types() const { return operand_types(*operation, type); }

  [[nodiscard]] unsigned input_bits() const;

  [[nodiscard]] Program program(std::vector<Input> inputs) const;
  [[nodiscard]] Program program() const { return program(operands()); }
};

// Every row of the table of operations, at every type that it serves, that belongs to that suite.
std::vector<Subject> subjects_of(std::string_view suite);

Program packed_program(const Subject& subject);

}  // namespace lockstep
