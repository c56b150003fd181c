// A new array with the values of an expression.

#include <array>

#include "program/domains.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

constexpr std::array kOperations{
    row(kinds::map, "copy", all),
};

}  // namespace

constinit const StatementKind kinds::map{
    .name = "map", .operations = kOperations, .check = require_one_operand, .result = one_for_each};

}  // namespace lockstep
