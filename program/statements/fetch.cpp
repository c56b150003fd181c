// Updates as a scatter does. The result is what each element found at its place.

#include <array>

#include "program/domains.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

constexpr std::array kOperations{
    row(kinds::fetch, "fetch_add", most_numbers, "add"),
    row(kinds::fetch, "fetch_sub", integers_and_wide, "sub"),
    row(kinds::fetch, "fetch_min", most_numbers, "min"),
    row(kinds::fetch, "fetch_max", most_numbers, "max"),
    row(kinds::fetch, "fetch_and", integers, "and"),
    row(kinds::fetch, "fetch_or", integers, "or"),
    row(kinds::fetch, "fetch_xor", integers, "xor"),
    row(kinds::fetch, "fetch_inc", unsigned_words, "inc"),
    row(kinds::fetch, "fetch_dec", unsigned_words, "dec"),
    row(kinds::fetch, "fetch_exch", most_numbers, "exch"),
    row(kinds::fetch, "fetch_cas", most_numbers, "cas"),
};

void check(Statement& statement, const Program& program) { kinds::scatter.check(statement, program); }

}  // namespace

constinit const StatementKind kinds::fetch{.name = "fetch",
                                           .operations = kOperations,
                                           .first = FirstOperand::Written,
                                           .check = check,
                                           .result = one_for_each};

}  // namespace lockstep
