#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "program/type.hpp"

namespace lockstep {

// How an operation's operand and result types follow from its type T.
enum class Signature : std::uint8_t {
  Unary,       // T -> T
  Binary,      // T, T -> T
  Ternary,     // T, T, T -> T
  Comparison,  // T, T -> bool
  Predicate,   // T -> bool
  Scaling,     // T, i32 -> T
  Choice,      // bool, T, T -> T
  Conversion,  // T -> another type
  Statement,   // as its kind says
};

struct StatementKind;

// The types that an operation serves.
using Domain = bool (*)(Type);

// What an operation looks like. What it means is in the oracles, and each backend has its own spelling.
struct Operation {
  std::string_view name;
  Signature signature;
  Domain serves;
  bool (*converts)(Type from, Type to) = nullptr;  // the pairs that a conversion serves
  std::string_view combines;                       // how a statement makes one value of two
  const StatementKind* kind = nullptr;             // null for an element-wise operation
};

// The element-wise ones.
std::span<const Operation> operations();

// Throws an Error that offers the choices for an ambiguous name, and the nearest name for an unknown one.
const Operation& operation_named(std::string_view name);

// Those of statements too.
std::vector<std::string> operation_names();

// Of a statement, only the first.
std::vector<Type> operand_types(const Operation& operation, Type type);

// Not for a conversion.
Type result_type_of(const Operation& operation, Type type);

// The place of an operand whose type is T.
inline std::size_t defining_operand(const Operation& operation) {
  return operation.signature == Signature::Choice ? 1 : 0;
}

}  // namespace lockstep
