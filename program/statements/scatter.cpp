// Updates of a table at places that may collide. The result is the table itself.

#include <array>

#include "base/error.hpp"
#include "program/domains.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

constexpr std::array kOperations{
    row(kinds::scatter, "scatter", all, "store"),
    row(kinds::scatter, "atomic_add", all, "add"),
    row(kinds::scatter, "atomic_sub", numbers, "sub"),
    row(kinds::scatter, "atomic_min", all, "min"),
    row(kinds::scatter, "atomic_max", all, "max"),
    row(kinds::scatter, "atomic_and", integers_and_bool, "and"),
    row(kinds::scatter, "atomic_or", integers_and_bool, "or"),
    row(kinds::scatter, "atomic_xor", integers_and_bool, "xor"),
    row(kinds::scatter, "atomic_inc", unsigned_words, "inc"),
    row(kinds::scatter, "atomic_dec", unsigned_words, "dec"),
    row(kinds::scatter, "atomic_exch", most_numbers, "exch"),
    row(kinds::scatter, "atomic_cas", most_numbers, "cas"),
};

void check(Statement& statement, const Program& program) {
  const std::vector<Expr>& operands = statement.operands;
  const Type type = operands[0].type;
  const Type place = operands.size() > 1 && is_integer(operands[1].type) ? operands[1].type : Type::I32;
  if (statement.operation->combines == "cas") {
    require_operands(statement, {place, type, type}, "a table, an integer and two of the table's type");
  } else {
    require_operands(statement, {place, type}, "a table, an integer and a value of the table's type");
  }
  if (const Input& table = program.value(operands[0].source); table.rank != 1 || table.components != 1)
    throw Error("{} takes a table of one dimension and one component", statement.operation->name);
}

TensorView result(const Statement& /*statement*/, const TensorView& first, const Shape& /*elements*/) {
  return first;
}

}  // namespace

constinit const StatementKind kinds::scatter{.name = "scatter",
                                             .operations = kOperations,
                                             .first = FirstOperand::Written,
                                             .result_aliases_first = true,
                                             .check = check,
                                             .result = result};

}  // namespace lockstep
