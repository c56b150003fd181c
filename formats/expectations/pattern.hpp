#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "program/program.hpp"

namespace lockstep {

// The shape of an expression, such as `neg(add(i32, literal i32))`. docs/expectations.md has the notation.
struct Pattern {
  std::vector<std::string> names;  // globs over an operation's name or, with no operands, over a type's
  std::vector<Pattern> operands;
  std::optional<Form> form;  // that a leaf must have

  [[nodiscard]] bool is_leaf() const { return operands.empty(); }
  // Whether it can be met by one operation on arrays, scalars and literals.
  [[nodiscard]] bool is_one_operation() const;
  [[nodiscard]] std::size_t leaves() const;
};

// Throws an Error that names the cause.
Pattern parse_pattern(std::string_view text);
std::string to_text(const Pattern& pattern);

// The functions below see the result of a program's sole statement as a call of that statement. In any other
// program with statements, nothing matches, not even the pattern of the expression itself.

// With the expression's own types.
Pattern pattern_of(const Expr& expr, const Program& program);

// With any integer type for each of its integer types, and likewise for floats.
Pattern for_any_width(Pattern pattern);

// Its operations alone, as in `neg(cast(_))`: equal for expressions that differ only in types and forms.
std::string operations_of(const Expr& expr, const Program& program);

// The parts of `expr` that the pattern's leaves stand for, in order; nothing if it does not match.
using Operands = std::vector<const Expr*>;
std::optional<Operands> match(const Pattern& pattern, const Expr& expr, const Program& program);

// Whether it is an input, or is made from indices and constants alone.
bool is_like_an_input(const Expr& expr, const Program& program);

// As `match`, if each of those parts is like an input.
std::optional<Operands> match_whole(const Pattern& pattern, const Expr& expr, const Program& program);

}  // namespace lockstep
