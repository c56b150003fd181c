#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "program/program.hpp"
#include "program/tensor_view.hpp"

// The kinds of statement. Each has one file in statements/, with its operations and its shape rule.
// docs/statements.md says what they mean, and docs/adding-a-statement.md how to add one.
namespace lockstep {

inline constexpr unsigned kWarpSize = 32;

// An operand is usually any expression, and its elements are broadcast against the other operands'. A first
// operand may instead be an array that is taken whole.
enum class FirstOperand : std::uint8_t { Elements, Read, Written };

struct OptionRule {
  std::string_view name;
  bool is_list = false;
};

struct StatementKind {
  std::string_view name;
  std::span<const Operation> operations;
  std::span<const OptionRule> options;
  FirstOperand first = FirstOperand::Elements;
  bool result_aliases_first = false;  // or else the result is a new array
  // Whether its elements are broadcast to the first operand, and all are read before they replace its values.
  bool replaces_first = false;
  bool takes_texels = false;  // whether the first operand may be a texture or a surface

  // Null if it is the operation's T.
  Type (*result_type)(const Operation& operation, Type type) = nullptr;

  // Throws an Error unless the operands have the right number and types. It may change the result's
  // components.
  void (*check)(Statement& statement, const Program& program) = nullptr;

  // The result: a view of the first operand's buffer, or else any dense one. `first` is that operand's view
  // if it is taken whole, and `elements` the shape of the others. Throws an Error if the options do not fit.
  TensorView (*result)(const Statement& statement, const TensorView& first, const Shape& elements) = nullptr;
};

namespace kinds {
#define LOCKSTEP_KIND(name) extern const StatementKind name;
#include "statement_kinds.inc"
#undef LOCKSTEP_KIND
}  // namespace kinds

std::span<const StatementKind* const> statement_kinds();

// The view of every value, given the inputs'. New arrays are dense, in buffers numbered from
// `first_new_buffer`. Throws an Error if shapes do not fit.
std::vector<TensorView> views_of_values(const Program& program, std::span<const TensorView> inputs,
                                        std::size_t first_new_buffer);

// The shape that those expressions have together, given the views of the values that they read.
Shape shape_of(std::span<const Expr> exprs, std::span<const TensorView> views);

// That of the elements which the first statement runs over or, with none, the outputs. It has a dimension.
Shape shape_of_work(const Program& program, std::span<const TensorView> inputs,
                    const TensorView& first_output);

// Of the operations of kinds::warp, those that read one other lane.
inline bool is_shuffle(const Operation& operation) { return operation.name.starts_with("shfl"); }

// For the files in statements/.

constexpr Operation row(const StatementKind& kind, std::string_view name, Domain serves,
                        std::string_view combines = "") {
  return {name, Signature::Statement, serves, nullptr, combines, &kind};
}

// Throws an Error that says what the statement `takes`, unless the operands after its first have those types.
void require_operands(const Statement& statement, std::initializer_list<Type> rest, std::string_view takes);

void require_one_operand(Statement& statement, const Program& program);

// A result with one element for each of the operands'.
TensorView one_for_each(const Statement& statement, const TensorView& first, const Shape& elements);

}  // namespace lockstep
