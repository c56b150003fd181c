#include "oracles/program/operation.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

bool integers(Type type) { return is_integer(type); }
bool words(Type type) { return type == Type::I32 || type == Type::U32; }
bool single(Type type) { return type == Type::F32; }
bool integers_and_single(Type type) { return is_integer(type) || single(type); }
bool castable(Type type) { return type == Type::Bool || integers_and_single(type); }

using enum Signature;

constexpr auto kOperations = std::to_array<Operation>({
    {"add", Binary, integers},          {"sub", Binary, integers},       {"mul", Binary, integers_and_single},
    {"neg", Unary, integers},           {"abs", Unary, integers},        {"sign", Unary, integers},
    {"add_wrap", Binary, integers},     {"sub_wrap", Binary, integers},  {"mul_wrap", Binary, integers},
    {"add_sat", Binary, integers},      {"sub_sat", Binary, integers},   {"mul_sat", Binary, integers},
    {"mul_hi", Binary, integers},       {"abs_diff", Binary, integers},  {"avg_floor", Binary, integers},
    {"avg_ceil", Binary, integers},     {"div_trunc", Binary, integers}, {"div_floor", Binary, integers},
    {"rem_trunc", Binary, integers},    {"mod_floor", Binary, integers}, {"pow", Binary, integers},
    {"gcd", Binary, integers},          {"dot4", Ternary, words},        {"and", Binary, integers},
    {"or", Binary, integers},           {"xor", Binary, integers},       {"not", Unary, integers},
    {"shl", Binary, integers},          {"shr", Binary, integers},       {"rotl", Binary, integers},
    {"rotr", Binary, integers},         {"popcount", Unary, integers},   {"clz", Unary, integers},
    {"ctz", Unary, integers},           {"ffs", Unary, integers},        {"bitreverse", Unary, integers},
    {"byteswap", Unary, integers},      {"eq", Comparison, integers},    {"ne", Comparison, integers},
    {"lt", Comparison, integers},       {"le", Comparison, integers},    {"gt", Comparison, integers},
    {"ge", Comparison, integers},       {"min", Binary, integers},       {"max", Binary, integers},
    {"clip", Ternary, integers},        {"select", Choice, integers},    {"cast", Conversion, castable},
    {"cast_sat", Conversion, integers}, {"div", Binary, single},         {"rint", Unary, single},
});

// Names that C and NumPy give different meanings.
constexpr auto kAmbiguous = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"remainder", "rem_trunc (the dividend's sign) or mod_floor (the divisor's sign)"},
    {"mod", "rem_trunc (the dividend's sign) or mod_floor (the divisor's sign)"},
    {"round", "rint (halves go to the even neighbour)"},
});

}  // namespace

std::span<const Operation> operations() { return kOperations; }

const Operation& operation_named(std::string_view name) {
  const auto* found = std::ranges::find(kOperations, name, &Operation::name);
  if (found != kOperations.end()) return *found;
  for (const auto& [ambiguous, choices] : kAmbiguous) {
    if (name == ambiguous) throw Error("'{}' means different things in C and NumPy; say {}", name, choices);
  }
  std::vector<std::string> names = type_names();
  for (const Operation& operation : kOperations) names.emplace_back(operation.name);
  throw Error("{}", unknown_name("operation", name, names));
}

std::vector<Type> operand_types(const Operation& operation, Type type) {
  switch (operation.signature) {
    case Unary:
    case Conversion: return {type};
    case Binary:
    case Comparison: return {type, type};
    case Ternary: return {type, type, type};
    case Choice: return {Type::Bool, type, type};
  }
  return {};
}

}  // namespace lockstep
