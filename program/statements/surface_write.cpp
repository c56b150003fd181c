// Writes to a surface at coordinates, with a value for each component. The result is the surface itself.

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "program/domains.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

constexpr std::array kOperations{
    row(kinds::surface_write, "surface_write", texels),
};

void check(Statement& statement, const Program& program) {
  const Input& surface = program.value(statement.operands[0].source);
  std::vector wanted(surface.rank, Type::I32);
  wanted.insert(wanted.end(), surface.components, surface.type);
  if (surface.route != Route::Surface ||
      !std::ranges::equal(statement.element_operands(), wanted, {}, &Expr::type))
    throw Error("surface_write takes a surface, its coordinates and a value for each of its components");
}

TensorView result(const Statement& /*statement*/, const TensorView& first, const Shape& /*elements*/) {
  return first;
}

}  // namespace

constinit const StatementKind kinds::surface_write{.name = "surface_write",
                                                   .operations = kOperations,
                                                   .first = FirstOperand::Written,
                                                   .result_aliases_first = true,
                                                   .takes_texels = true,
                                                   .check = check,
                                                   .result = result};

}  // namespace lockstep
