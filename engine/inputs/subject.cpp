#include "engine/inputs/subject.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "program/edition.hpp"

namespace lockstep {

std::string Subject::id(std::string_view variant) const {
  const std::string result = operation->signature == Signature::Conversion ? "-" + name_of(to) : "";
  return fmt::format("{}/{}/{}{}/{}", suite(), operation->name, name_of(type), result, variant);
}

std::string_view Subject::suite() const {
  if (!is_float(type) && !is_float(to)) return "integer";
  return operation->signature == Signature::Conversion ? "convert" : "float";
}

bool Subject::is_one_of(std::initializer_list<std::string_view> names) const {
  return std::ranges::find(names, operation->name) != names.end();
}

bool Subject::is_minor() const {
  if (edition_of(*operation, type) == kFirstEdition || is_one_of({"div_ceil"})) return false;
  return !is_one_of({"select", "clip"}) || size_of(type) == 1;
}

std::vector<Input> Subject::operands() const {
  std::vector<Input> inputs;
  for (const Type operand : types()) {
    inputs.push_back({.name = name_of_input(inputs.size()), .type = operand});
  }
  return inputs;
}

unsigned Subject::input_bits() const {
  unsigned bits = 0;
  for (const Type operand : types()) bits += width_of(operand);
  return bits;
}

Program Subject::program(std::vector<Input> inputs) const {
  Program made;
  std::vector<Expr> leaves;
  leaves.reserve(inputs.size());
  for (Input& input : inputs) leaves.push_back(made.add(std::move(input)));
  Expr node = operation->signature == Signature::Conversion ? convert(to, leaves[0], operation->name)
                                                            : call(operation->name, std::move(leaves));
  made.outputs.push_back({.name = "out", .components = {std::move(node)}});
  return made;
}

std::vector<Subject> subjects_of(std::string_view suite) {
  std::vector<Type> types(kIntegerTypes.begin(), kIntegerTypes.end());
  types.push_back(Type::Bool);
  types.insert(types.end(), kFloatTypes.begin(), kFloatTypes.end());
  std::vector<Subject> subjects;
  for (const Operation& operation : operations()) {
    for (const Type type : types) {
      for (const Type to : types) {
        const bool fits = operation.signature == Signature::Conversion
                              ? operation.converts(type, to)
                              : operation.serves(type) && to == result_type_of(operation, type);
        if (const Subject subject{&operation, type, to}; fits && subject.suite() == suite)
          subjects.push_back(subject);
      }
    }
  }
  return subjects;
}

Program packed_program(const Subject& subject) {
  Program program = subject.program();
  program.packed = true;
  return program;
}

}  // namespace lockstep
