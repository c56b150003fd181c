#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "oracles/program/type.hpp"

namespace lockstep {

// How an operation's operand and result types follow from its type T.
enum class Signature : std::uint8_t {
  Unary,       // T -> T
  Binary,      // T, T -> T
  Ternary,     // T, T, T -> T
  Comparison,  // T, T -> bool
  Choice,      // bool, T, T -> T
  Conversion,  // T -> any type that the operation also serves
};

// The types that an operation serves.
using Domain = bool (*)(Type);

// What an operation looks like. What it means is in the oracles, and each backend has its own spelling.
struct Operation {
  std::string_view name;
  Signature signature;
  Domain serves;
};

std::span<const Operation> operations();

// Throws an Error that offers the choices for an ambiguous name, and the nearest name for an unknown one.
const Operation& operation_named(std::string_view name);

std::vector<Type> operand_types(const Operation& operation, Type type);

}  // namespace lockstep
