// Shuffles, votes and reductions among the lanes of a warp, which is each 32 elements.

#include <array>

#include "program/domains.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

constexpr std::array kOperations{
    row(kinds::warp, "shfl", most_numbers),
    row(kinds::warp, "shfl_up", most_numbers),
    row(kinds::warp, "shfl_down", most_numbers),
    row(kinds::warp, "shfl_xor", most_numbers),
    row(kinds::warp, "vote_any", truths, "or"),
    row(kinds::warp, "vote_all", truths, "and"),
    row(kinds::warp, "ballot", truths),
    row(kinds::warp, "match_any", wide_numbers),
    row(kinds::warp, "warp_sum", most_numbers, "add"),
    row(kinds::warp, "warp_min", most_numbers, "min"),
    row(kinds::warp, "warp_max", most_numbers, "max"),
    row(kinds::warp, "warp_and", integers, "and"),
    row(kinds::warp, "warp_or", integers, "or"),
    row(kinds::warp, "warp_xor", integers, "xor"),
};

Type result_type(const Operation& operation, Type type) {
  return operation.name == "ballot" || operation.name == "match_any" ? Type::U32 : type;
}

void check(Statement& statement, const Program& /*program*/) {
  if (is_shuffle(*statement.operation)) {
    require_operands(statement, {Type::U32, Type::I32, Type::I32},
                     "a value, a u32 mask, an i32 lane and an i32 width");
  } else {
    require_operands(statement, {Type::U32}, "a value and a u32 mask");
  }
}

}  // namespace

constinit const StatementKind kinds::warp{.name = "warp",
                                          .operations = kOperations,
                                          .result_type = result_type,
                                          .check = check,
                                          .result = one_for_each};

}  // namespace lockstep
