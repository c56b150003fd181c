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

  // Those of root.hpp.
  Reduction,      // a line of T -> one result
  Scan,           // a line of T -> a line
  ExclusiveScan,  // the same, with each element left out of its own result
  Gather,         // a table of T, a place -> T
  Scatter,        // a table of T, a place, T -> the table afterwards
  Fetch,          // the same -> what each element found at its place
  Shuffle,        // T, a mask, a lane, a width -> T
  Warp,           // T, a mask -> one result for the lanes of the mask
  Sample,         // a table of texels, coordinates -> a texel
  Paint,          // a table of texels, coordinates, a texel -> the table afterwards
};

// The types that an operation serves.
using Domain = bool (*)(Type);

// What an operation looks like. What it means is in the oracles, and each backend has its own spelling.
struct Operation {
  std::string_view name;
  Signature signature;
  Domain serves;
  bool (*converts)(Type from, Type to) = nullptr;  // the pairs that a conversion serves
  std::string_view combines;                       // how a root makes one value of two

  [[nodiscard]] bool is_root() const { return signature >= Signature::Reduction; }
  [[nodiscard]] bool takes_table() const {
    return is_root() && signature >= Signature::Gather && signature != Signature::Shuffle &&
           signature != Signature::Warp;
  }
};

// The element-wise ones.
std::span<const Operation> operations();

// Throws an Error that offers the choices for an ambiguous name, and the nearest name for an unknown one.
const Operation& operation_named(std::string_view name);

// The roots too.
std::vector<std::string> operation_names();

// Of a root, only the first.
std::vector<Type> operand_types(const Operation& operation, Type type);

// Not for a conversion.
Type result_type_of(const Operation& operation, Type type);

// The place of an operand whose type is T.
inline std::size_t defining_operand(const Operation& operation) {
  return operation.signature == Signature::Choice ? 1 : 0;
}

}  // namespace lockstep
