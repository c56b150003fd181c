// `target[...] = value`. The value is broadcast, and is read in full before anything is written.

#include <array>

#include "base/error.hpp"
#include "program/domains.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

constexpr std::array kOperations{
    row(kinds::assign, "assign", all),
};

void check(Statement& statement, const Program& /*program*/) {
  const Type type = statement.operands[0].type;
  require_operands(statement, {type}, fmt::format("a target and a value of its type, {}", name_of(type)));
  if (statement.result.components != 1) throw Error("assign takes a target of one component");
}

TensorView result(const Statement& /*statement*/, const TensorView& first, const Shape& elements) {
  static_cast<void>(dense_view(elements).broadcast_to(first.shape));
  return first;
}

}  // namespace

constinit const StatementKind kinds::assign{.name = "assign",
                                            .operations = kOperations,
                                            .first = FirstOperand::Written,
                                            .result_aliases_first = true,
                                            .replaces_first = true,
                                            .check = check,
                                            .result = result};

}  // namespace lockstep
