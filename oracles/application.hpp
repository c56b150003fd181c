#pragma once

#include <array>
#include <span>
#include <string_view>

#include "oracles/condition.hpp"
#include "program/operation.hpp"

namespace lockstep {

// One operation applied to whole columns of values, so that choosing it is paid for once.
struct Application {
  const Operation* operation;
  Type type;  // the T of its signature
  Type result_type;
  std::array<const Bits*, 3> operands;  // each as long as `results`; those beyond the arity repeat the first
  std::span<Bits> results;
  std::span<Conditions> conditions;
  std::span<double> offsets;  // for floats, as in ExactAnswer; empty unless they are wanted
  bool by_mpfr = false;       // whether to leave out the fast path for floats
};

using Meaning = void (*)(const Application&);

struct NamedMeaning {
  std::string_view name;
  Meaning meaning;
};

}  // namespace lockstep
