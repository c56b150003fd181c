// One result for each line of elements.

#include <array>

#include "base/error.hpp"
#include "program/domains.hpp"
#include "program/lines.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

constexpr std::array kOperations{
    row(kinds::reduce, "sum", numbers, "add"),
    row(kinds::reduce, "prod", numbers, "mul"),
    row(kinds::reduce, "amin", all, "min"),
    row(kinds::reduce, "amax", all, "max"),
    row(kinds::reduce, "argmin", all, "argmin"),
    row(kinds::reduce, "argmax", all, "argmax"),
    row(kinds::reduce, "any", all, "or"),
    row(kinds::reduce, "all", all, "and"),
    row(kinds::reduce, "compose", unsigned_words, "compose"),
};

constexpr auto kOptions = std::to_array<OptionRule>({{"axis"}, {"keepdims"}});

Type result_type(const Operation& operation, Type type) {
  if (operation.combines.starts_with("arg")) return Type::I64;
  return operation.name == "any" || operation.name == "all" ? Type::Bool : type;
}

TensorView result(const Statement& statement, const TensorView& /*first*/, const Shape& elements) {
  const std::optional<std::size_t> axis = axis_of(statement, elements.size());
  const std::int64_t keepdims = statement.option("keepdims").value_or(0);
  if (keepdims != 0 && keepdims != 1) throw Error("keepdims must be true or false");
  Shape shape;
  for (std::size_t n = 0; n < elements.size(); ++n) {
    if (axis && n != *axis) {
      shape.push_back(elements[n]);
    } else if (keepdims != 0) {
      shape.push_back(1);
    }
  }
  return dense_view(shape);
}

}  // namespace

constinit const StatementKind kinds::reduce{.name = "reduce",
                                            .operations = kOperations,
                                            .options = kOptions,
                                            .result_type = result_type,
                                            .check = require_one_operand,
                                            .result = result};

}  // namespace lockstep
