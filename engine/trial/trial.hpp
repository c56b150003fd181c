#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "engine/inputs/layout.hpp"
#include "oracles/expressions/dialect.hpp"
#include "oracles/expressions/evaluate.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/judge/reported_case.hpp"
#include "oracles/statements/roots.hpp"

namespace lockstep {

// A program with all of its inputs.
struct Trial {
  Program program;
  Shape shape;
  std::vector<Column> inputs;  // one for each of the program's
  Padding padding;             // of every array, if there are no layouts
  // One for each input and then each output, if lengths and views are under test. A broadcast input's column
  // must repeat its values likewise.
  std::vector<Layout> layouts;
  Table table;

  [[nodiscard]] Question question() const { return {program, shape, inputs, table}; }

  // Counting the inputs first.
  [[nodiscard]] Layout layout(std::size_t array) const {
    return layouts.empty() ? Layout{padding} : layouts[array];
  }
  [[nodiscard]] bool is_dense() const;
};

Trial trial_of(const CaseFile& file);

// The `shape` elements of a trial from `first` on, as a trial of their own.
Trial part_of(const Trial& whole, std::uint64_t first, const Shape& shape);

// The same for any elements, which must not include an index's.
Trial picked_from(const Trial& whole, std::span<const std::uint64_t> elements, const Shape& shape);

// An undefined element may trap or spoil its neighbours, so it never reaches the backend. Its array operands
// are replaced by a defined element's, or else by ones. If it is still undefined, because of an index, the
// launch stops short of it.
Trial without_undefined(Trial trial, const Expected& expected, const Dialect& dialect, unsigned threads);

struct Outcome {
  Expected expected;
  std::vector<Column> actual;
  Verdict verdict;
  std::uint64_t launched = 0;  // elements; fewer than all if an undefined one could not be left out
  std::vector<Bits> poisons;   // what each output's values held before the last launch
  std::string stray;           // describes a write outside the outputs, as to an input, if there was one

  [[nodiscard]] bool is_judged(std::uint64_t element) const {
    return (expected.marks[element] & mark::kUndefined) == 0;
  }
  [[nodiscard]] bool failed() const { return verdict.tally.mismatched != 0 || !stray.empty(); }
};

// Runs a trial on a backend and on the oracle, and compares the two. Throws NoResult.
Outcome run_trial(const Trial& trial, Backend& backend, const Dialect& dialect, unsigned threads);

struct Failure {
  Trial trial;
  Outcome outcome;  // has a mismatch; the first of its verdict is the one to show
};

using Attempt = std::function<Outcome(const Trial&)>;

}  // namespace lockstep
