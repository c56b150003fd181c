#pragma once

#include <cstddef>
#include <string>

#include "backends/cuda/source/hooks.hpp"
#include "backends/cuda/source/lowered.hpp"
#include "program/statement.hpp"

namespace lockstep::cuda {

// The kernels of each statement in turn, and then those of the outputs that are still to be computed. Throws
// NoResult for a program that CUDA cannot express.
LoweredProgram lower(const Program& program, const Hooks& hooks = {});

// What a kernel knows of an array before it runs.
struct Array {
  std::size_t number = 0;
  Type type = Type::I32;
  unsigned components = 1;
  unsigned rank = 1;
  bool strided = false;
  Route route = Route::Global;
  std::string name;  // of its parameter, once a Writer has declared it
};

// A program on its way to kernels.
class Lowering {
 public:
  Lowering(const Program& program_to_lower, const Hooks& planted);

  [[nodiscard]] Array value(std::size_t number) const;
  [[nodiscard]] Array output(std::size_t number) const;

  // Where a statement that makes a new array writes it: straight into an output, or else to a temporary.
  [[nodiscard]] Array result_of(const Statement& statement) const;

  // A dense temporary with the shape and type of a value.
  Array temporary_like(std::size_t number);

  [[nodiscard]] std::size_t number_of(const Statement& statement) const {
    return static_cast<std::size_t>(&statement - program.statements.data());
  }

  const Program& program;
  const Hooks& hooks;
  LoweredProgram lowered;
};

// Each kind of statement has one, in the file of its name in statements/. It writes the statement's kernels,
// or throws NoResult.
namespace spellings {
#define LOCKSTEP_KIND(name) void name(Lowering& lowering, const Statement& statement);
#include "statement_kinds.inc"
#undef LOCKSTEP_KIND
}  // namespace spellings

}  // namespace lockstep::cuda
