#include "program/statement.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace lockstep {

std::span<const StatementKind* const> statement_kinds() {
  static constexpr std::array kAll{
#define LOCKSTEP_KIND(name) &kinds::name,
#include "statement_kinds.inc"
#undef LOCKSTEP_KIND
  };
  return kAll;
}

Shape shape_of(std::span<const Expr> exprs, std::span<const TensorView> views) {
  Shape shape;
  for (const std::size_t value : values_read_by(exprs)) shape = broadcast_shape(shape, views[value].shape);
  return shape;
}

std::vector<TensorView> views_of_values(const Program& program, std::span<const TensorView> inputs,
                                        std::size_t first_new_buffer) {
  std::vector<TensorView> views(inputs.begin(), inputs.end());
  for (const Statement& statement : program.statements) {
    const TensorView first = statement.takes_array() ? views[statement.operands[0].source] : TensorView();
    TensorView result =
        statement.kind().result(statement, first, shape_of(statement.element_operands(), views));
    result.buffer = statement.kind().result_aliases_first ? first.buffer : first_new_buffer++;
    views.push_back(std::move(result));
  }
  return views;
}

Shape shape_of_work(const Program& program, std::span<const TensorView> inputs,
                    const TensorView& first_output) {
  if (program.is_elementwise()) return first_output.shape;
  const Statement& statement = program.statements[0];
  return at_least_1d(shape_of(
      statement.element_operands().empty() ? statement.operands : statement.element_operands(), inputs));
}

void require_operands(const Statement& statement, std::initializer_list<Type> rest, std::string_view takes) {
  if (!std::ranges::equal(std::span(statement.operands).subspan(1), rest, {}, &Expr::type))
    throw Error("{} takes {}", statement.operation->name, takes);
}

void require_one_operand(Statement& statement, const Program& /*program*/) {
  require_operands(statement, {}, "one operand");
}

TensorView one_for_each(const Statement& /*statement*/, const TensorView& /*first*/, const Shape& elements) {
  return dense_view(elements);
}

}  // namespace lockstep
