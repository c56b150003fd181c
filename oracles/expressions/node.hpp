#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "oracles/condition.hpp"
#include "oracles/expressions/contraction.hpp"
#include "oracles/expressions/evaluate.hpp"

// The steps of `enumerate`. Nothing outside this folder needs them.
namespace lockstep {

// A further value that an expression may have at one element, or its usual one with what that was rounded
// from.
struct Alternative {
  std::size_t element = 0;
  Bits bits = 0;
  std::optional<Unrounded> unrounded;

  auto operator<=>(const Alternative&) const = default;
};

// All that an expression may give over a run of elements.
struct Values {
  Column usual;
  std::vector<Alternative> others;  // in order, once they are tidied

  void tidy();
};

// One operation's operands and results. The first rows are the elements, with their operands' usual values.
// Each later row is another choice among one element's operands.
struct Node {
  const Expr& expr;
  std::vector<Column> operands;
  std::size_t usual_rows = 0;
  struct Choice {
    std::size_t element;
    std::array<std::optional<Unrounded>, 3> unrounded;
  };
  std::vector<Choice> choices;  // one for each later row

  Column results;
  std::vector<Conditions> met;
  std::vector<double> offsets;
  std::vector<bool> is_replaced;  // by another meaning's result

  // Takes every choice among the operands' values. Returns the elements that have too many.
  std::vector<std::size_t> take(std::vector<Values> values);

  void apply(bool with_offsets, bool by_mpfr);

  [[nodiscard]] std::size_t rows() const { return usual_rows + choices.size(); }
  [[nodiscard]] std::size_t element(std::size_t row) const {
    return row < usual_rows ? row : choices[row - usual_rows].element;
  }

  // Its float operands, with zeros for the others.
  [[nodiscard]] std::array<double, 3> numbers(std::size_t row) const;

  // Whether a rule's conditions and range hold.
  [[nodiscard]] bool meets(const DialectRule& rule, std::size_t row) const;

  [[nodiscard]] Tolerance tolerance(const Promise& promise, std::size_t row) const;

  // One bit for each operand.
  [[nodiscard]] unsigned subnormal_operands(std::size_t row) const;

  // One row, with some of its operands taken for zeros.
  [[nodiscard]] Node flushed(std::size_t row, unsigned which) const;
};

}  // namespace lockstep
