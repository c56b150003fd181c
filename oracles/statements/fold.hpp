#pragma once

#include <cstdint>
#include <optional>

#include "oracles/folds/accumulator.hpp"
#include "oracles/folds/fold_bounds.hpp"
#include "oracles/statements/meaning.hpp"

namespace lockstep {

// Combines values as a statement's operation does. The result is exact if they are and if every order gives
// the same. Otherwise it is an interval, or is not judged.
class Fold {
 public:
  explicit Fold(const Task& task);

  void add(const Accepted& operand, std::uint64_t at);

  // Gives one element of a result what has been combined so far. `sort` must follow.
  void put(Accepted& result, std::uint64_t at) const;

 private:
  const Task& task_;
  bool flushes_;
  Accumulator exact_;
  std::optional<FoldBounds> bounds_;  // none, if they cannot be needed
  Marks inexact_ = 0;                 // what the values' intervals bring
};

}  // namespace lockstep
