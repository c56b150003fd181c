#include "suites/integer/subject.hpp"

#include <utility>

#include <fmt/core.h>

namespace lockstep {

std::string Subject::id(std::string_view variant) const {
  const std::string result = operation->signature == Signature::Conversion ? "-" + name_of(to) : "";
  return fmt::format("integer/{}/{}{}/{}", operation->name, name_of(type), result, variant);
}

std::vector<Input> Subject::operands() const {
  std::vector<Input> inputs;
  for (const Type operand : types()) {
    inputs.push_back({.name = std::string(1, static_cast<char>('a' + inputs.size())), .type = operand});
  }
  return inputs;
}

Program Subject::program(std::vector<Input> inputs) const {
  Program made;
  std::vector<Expr> leaves;
  leaves.reserve(inputs.size());
  for (Input& input : inputs) leaves.push_back(made.add(std::move(input)));
  Expr root = operation->signature == Signature::Conversion ? convert(to, leaves[0], operation->name)
                                                            : call(operation->name, std::move(leaves));
  made.outputs.push_back({.name = "out", .components = {std::move(root)}});
  return made;
}

std::vector<Subject> integer_subjects() {
  std::vector<Type> types(kIntegerTypes.begin(), kIntegerTypes.end());
  types.push_back(Type::Bool);
  std::vector<Subject> subjects;
  for (const Operation& operation : operations()) {
    for (const Type type : types) {
      for (const Type to : types) {
        const bool fits = operation.signature == Signature::Conversion || to == type;
        if (fits && operation.serves(type) && operation.serves(to))
          subjects.push_back({&operation, type, to});
      }
    }
  }
  return subjects;
}

}  // namespace lockstep
