#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "oracles/expressions/accepted.hpp"
#include "program/program.hpp"
#include "program/trial.hpp"

namespace lockstep {

// What becomes of an expression's result. A compiler may pass it on before it is rounded, where the dialect
// says so.
enum class Use : std::uint8_t {
  Stored,
  Operand,
  Term,  // of a sum, or of whatever may come, so that a product may be contracted too
};

struct OracleOptions {
  unsigned threads = 1;
  bool by_mpfr = false;  // whether to leave out the fast path for floats
};

// What some inputs may be besides the values in their columns, by their numbers: they are the results of
// earlier statements, or were printed with few digits. Each has all the elements, whatever the input's form.
using Uncertain = std::map<std::size_t, Accepted>;

// The operand whose sign an operation reads even if it is a NaN, or else null. IEEE 754 does not say which
// sign a computed NaN has.
const Expr* operand_read_for_sign(const Expr& node);

// What an element-wise program may give for `count` elements, given a column for each of its inputs.
// Undefined behaviour in one output can spoil the others, so all have the same marks.
Expected evaluate(const Program& program, const std::vector<Column>& inputs, std::uint64_t count,
                  const Dialect& dialect, OracleOptions options = {}, const Uncertain& uncertain = {},
                  Use use = Use::Stored);

}  // namespace lockstep
