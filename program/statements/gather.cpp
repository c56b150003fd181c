// The elements of a table that some places name. A place counts the table's elements in order.

#include <array>

#include "base/error.hpp"
#include "program/domains.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

constexpr std::array kOperations{
    row(kinds::gather, "gather", all),
};

void check(Statement& statement, const Program& /*program*/) {
  if (statement.operands.size() != 2 || !is_integer(statement.operands[1].type))
    throw Error("gather takes a table and an integer");
  if (statement.result.components != 1) throw Error("gather takes a table of one component");
}

}  // namespace

constinit const StatementKind kinds::gather{.name = "gather",
                                            .operations = kOperations,
                                            .first = FirstOperand::Read,
                                            .check = check,
                                            .result = one_for_each};

}  // namespace lockstep
