#pragma once

#include <cstdint>
#include <vector>

#include "oracles/expressions/evaluate.hpp"
#include "program/root.hpp"

// What roots mean. Their `Expected` has one mark for each element of the result.
namespace lockstep {

// A program with all that its results depend on. A table's column holds all of its values.
struct Question {
  const Program& program;
  const Shape& shape;
  const std::vector<Column>& inputs;
  const Table& table;
};

// The right results of any program, element-wise or not.
Expected answer(const Question& question, const Dialect& dialect, Effort effort = {});

// Atomics may come in any order. Where some order gives `actual`, that becomes the expected one.
void follow_order(const Question& question, const std::vector<Column>& actual, Expected& expected);

// The launch's elements on which one element of the result depends, in order.
std::vector<std::uint64_t> elements_behind(const Question& question, std::uint64_t result);

}  // namespace lockstep
