#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "oracles/expressions/accepted.hpp"
#include "program/statement.hpp"
#include "program/texture_setup.hpp"

// What statements mean. Each kind has one file here, named as in program/statements/.
namespace lockstep {

using Elements = std::vector<std::uint64_t>;

// A statement whose operands have been evaluated.
struct Task {
  const Program& program;
  const Statement& statement;
  const TextureSetup& texture;
  Type type;                       // the T of its signature; `any` and `all` take their operand as bool
  Shape shape;                     // of the elements, to which their operands have been broadcast
  Shape table_shape;               // of a first operand that is taken whole
  std::vector<Accepted> operands;  // a statement that writes to its first one changes it here
  // The dialect's rules for the operation, and for the one that it combines values with.
  std::vector<Promise> promises;
  bool may_be_unrounded = false;  // its result, when a later step takes that

  Accepted result;      // if that is a new array, it starts as zeros
  bool is_safe = true;  // false if a launch could trap, hang or write astray

  [[nodiscard]] const Operation& operation() const { return *statement.operation; }
  [[nodiscard]] std::uint64_t count() const { return element_count(shape); }
  [[nodiscard]] const Input& table_input() const { return program.value(statement.operands[0].source); }

  // Whether an operand has one value at each element, as places and masks must. If not, the task is not safe.
  bool require_exact(std::size_t operand);

  // A result's marks, with those that the dialect adds if it leaves the result open or inexact.
  [[nodiscard]] Marks marked(Conditions met, Marks marks) const;
};

// What one element of a result depends on.
struct Sources {
  Elements elements;  // of the operands that are taken element by element
  Elements table;     // of the one that is taken whole
};

struct StatementMeaning {
  // Null for a view, which computes nothing.
  void (*answer)(Task& task) = nullptr;

  // For an element of the result or, if that is the first operand, of what is written.
  Sources (*depends_on)(const Task& task, std::uint64_t element) = nullptr;

  // Only where results are right or wrong taken together. If `actual` is one of the outcomes that the
  // statement may have, this makes it the right one.
  void (*follow)(const Task& task, const Column& actual, Column& right) = nullptr;

  // Whether `answer` leaves unjudged each result that depends on an unjudged operand. If not, such an operand
  // makes the task unsafe.
  bool passes_marks = false;
  bool only_stores = false;     // its operand, with no arithmetic of its own
  std::string_view why_unsafe;  // if `answer` finds it so
};

namespace meanings {
#define LOCKSTEP_KIND(name) extern const StatementMeaning name;
#include "statement_kinds.inc"
#undef LOCKSTEP_KIND
}  // namespace meanings

const StatementMeaning& meaning_of(const StatementKind& kind);

// `count` numbers from `first` on.
Elements run_of(std::uint64_t first, std::uint64_t count, std::uint64_t step = 1);

}  // namespace lockstep
