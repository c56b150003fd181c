#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "oracles/condition.hpp"
#include "oracles/expressions/evaluate.hpp"
#include "program/text.hpp"

namespace lockstep::causes {

// What a node computes in place of its operation: an expression over its operands a, b and c.
struct Formula {
  Program names;  // the three operands, and then the constants
  Expr expr;

  [[nodiscard]] std::string text() const { return to_text(expr, names); }
};

// Nothing, if the text does not fit the node's types. It is an expression as in a case file, and may use:
//   T, R         the node's type and its result's, as casts; P is `other`
//   S, U, O, Q   the signed and the unsigned type of T's size, and T and R with the other signedness
//   op(x)        the node's operation, on x with `_` standing for each operand of type T in turn
//   op_rz(x)     the same with that rounding
//   bits_X(x)    the bits of x as an X
//   flush(x)     x, or a zero of its sign if it is subnormal
//   euclid(x, y) Euclid's algorithm with truncated remainders
//   numbers      in the type of the operand beside them, as are MAX, MIN and TINY, the least normal float;
//                W is T's width and H half of it
std::optional<Formula> formula_for(std::string_view text, const Expr& node, Type other);

// One node's results from its operands' values. It also takes the operations that only formulas have.
Column results_of(const Expr& node, std::span<const Column> operands, std::vector<Conditions>& met);

// A node, with no check that the operation serves the type.
Expr node_of(const Operation& operation, Type result, std::vector<Expr> operands);

// The value itself, if it has that type.
Expr cast_to(Type type, Expr value);

Bits converted(Type from, Type to, Bits value);

Type signed_type(unsigned bytes);
Type other_signedness(Type type);

}  // namespace lockstep::causes
