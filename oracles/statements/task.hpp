#pragma once

#include "oracles/statements/roots.hpp"

// What the files of this folder share.
namespace lockstep {

// A root whose operands have been evaluated.
struct RootTask {
  RootTask(const Question& asked, const Dialect& dialect, Effort effort);

  // A result's marks, with those that the dialect adds if it leaves the result open or inexact. Its rules for
  // the root count, and those for the operation that the root combines with.
  [[nodiscard]] std::uint8_t marked(Conditions met, std::uint8_t marks) const;

  [[nodiscard]] const Input& table_input() const { return question.program.inputs[root.operands[0].input]; }
  [[nodiscard]] const Column& table() const { return question.inputs[root.operands[0].input]; }

  const Question& question;
  const Expr& root;
  Type type;                     // the T of its signature; `any` and `all` take their operand as bool
  std::uint64_t count;           // of the launch's elements
  std::vector<Column> operands;  // a table's is empty; those of further components follow the first's
  std::vector<std::uint8_t> operand_marks;
  std::vector<Promise> promises;
};

// Each fills in results that start as zeros.
void answer_fold(const RootTask& task, Expected& expected);
void answer_gather(const RootTask& task, Expected& expected);
void answer_scatter(const RootTask& task, Expected& expected);
void answer_warp(const RootTask& task, Expected& expected);
void answer_sample(const RootTask& task, Expected& expected);
void answer_surface(const RootTask& task, Expected& expected);

void follow_fetches(const RootTask& task, const Column& actual, Column& expected);

}  // namespace lockstep
