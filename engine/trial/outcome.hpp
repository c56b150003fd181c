#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/programs/answer.hpp"
#include "program/trial.hpp"

namespace lockstep {

struct Outcome {
  Expected expected;
  std::vector<Column> actual;
  Verdict verdict;
  std::uint64_t launched = 0;  // elements; fewer than all if an undefined one could not be left out
  std::vector<Bits> poisons;   // what each output's values held before the last launch
  std::string stray;           // describes a write outside the outputs, as to an input, if there was one

  [[nodiscard]] bool is_judged(std::uint64_t element, std::size_t output = 0) const {
    return expected.outputs[output].is_judged(element);
  }
  [[nodiscard]] bool failed() const { return verdict.tally.mismatched != 0 || !stray.empty(); }
};

struct Failure {
  Trial trial;
  Outcome outcome;  // the first mismatch of its verdict, if it has one, is the one to show
};

// Runs a trial on a backend and on the oracle, and compares the two. Throws NoResult.
Outcome run_trial(const Trial& trial, Backend& backend, const Dialect& dialect, unsigned threads);

using Attempt = std::function<Outcome(const Trial&)>;

// For a trial that a case never asked for, whose refusal is no finding of the case's: that gives an empty
// outcome. A crash or a hang is passed on.
Outcome unless_refused(const Trial& trial, const Attempt& attempt);

// What is launched for a trial. An undefined element of an element-wise program may trap or spoil its
// neighbours, so it never reaches the backend. Its array operands are replaced by a defined element's, or
// else by ones. If it is still undefined, because of an index, the launch stops short of it. Nothing, if no
// part of the trial can be launched.
std::optional<Trial> without_undefined(Trial trial, const Expected& expected, const Dialect& dialect,
                                       unsigned threads = 1);

}  // namespace lockstep
