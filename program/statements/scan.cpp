// For each element, the result of its line up to there.

#include <array>

#include "program/domains.hpp"
#include "program/lines.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

constexpr std::array kOperations{
    row(kinds::scan, "cumsum", numbers, "add"),
    row(kinds::scan, "cumprod", numbers, "mul"),
    row(kinds::scan, "cummin", all, "min"),
    row(kinds::scan, "cummax", all, "max"),
    row(kinds::scan, "cumcompose", unsigned_words, "compose"),
    row(kinds::scan, "exclusive_cumsum", most_numbers, "add"),
    row(kinds::scan, "exclusive_cumprod", most_numbers, "mul"),
    row(kinds::scan, "exclusive_cumcompose", unsigned_words, "compose"),
};

constexpr auto kOptions = std::to_array<OptionRule>({{"axis"}});

TensorView result(const Statement& statement, const TensorView& /*first*/, const Shape& elements) {
  static_cast<void>(axis_of(statement, elements.size()));
  return dense_view(elements);
}

}  // namespace

constinit const StatementKind kinds::scan{.name = "scan",
                                          .operations = kOperations,
                                          .options = kOptions,
                                          .check = require_one_operand,
                                          .result = result};

}  // namespace lockstep
