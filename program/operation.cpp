#include "program/operation.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "program/domains.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

bool any_pair(Type /*from*/, Type /*to*/) { return true; }

// The pairs for which CUDA offers a choice.
bool saturable(Type from, Type to) {
  if (integers(to)) return most_numbers(from);
  return floats(to) && size_of(to) == 1 && most_numbers(from);
}

bool roundable(Type from, Type to) {
  if (floats(from) && floats(to)) return most_floats(to) && size_of(from) == 2 * size_of(to);
  if (integers(from) && to == Type::F64) return size_of(from) == 8;
  const auto [real, whole] = floats(from) ? std::pair(from, to) : std::pair(to, from);
  return most_floats(real) && integers(whole) && size_of(whole) >= (halves(real) ? 2 : 4);
}

using enum Signature;

// Each serves the types for which CUDA C++ or a shipped library has it.
constexpr auto kOperations = std::to_array<Operation>({
    {"add", Binary, all},
    {"sub", Binary, numbers},
    {"mul", Binary, all},
    {"neg", Unary, numbers},
    {"abs", Unary, all},
    {"sign", Unary, all},
    {"add_wrap", Binary, integers},
    {"sub_wrap", Binary, integers},
    {"mul_wrap", Binary, integers},
    {"add_sat", Binary, integers},
    {"sub_sat", Binary, integers},
    {"mul_sat", Binary, integers},
    {"mul_hi", Binary, integers},
    {"abs_diff", Binary, integers},
    {"avg_floor", Binary, integers},
    {"avg_ceil", Binary, integers},
    {"div_trunc", Binary, most_numbers},
    {"div_floor", Binary, numbers},
    {"div_ceil", Binary, integers},
    {"rem_trunc", Binary, numbers},
    {"mod_floor", Binary, numbers},
    {"pow", Binary, numbers},
    {"gcd", Binary, integers},
    {"dot4", Ternary, words},
    {"and", Binary, integers_and_bool},
    {"or", Binary, integers_and_bool},
    {"xor", Binary, integers_and_bool},
    {"not", Unary, integers_and_bool},
    {"shl", Binary, integers},
    {"shr", Binary, integers},
    {"rotl", Binary, integers},
    {"rotr", Binary, integers},
    {"popcount", Unary, integers},
    {"clz", Unary, integers},
    {"ctz", Unary, integers},
    {"ffs", Unary, integers},
    {"bitreverse", Unary, integers},
    {"byteswap", Unary, integers},
    {"eq", Comparison, all},
    {"ne", Comparison, all},
    {"lt", Comparison, all},
    {"le", Comparison, all},
    {"gt", Comparison, all},
    {"ge", Comparison, all},
    {"min", Binary, all},
    {"max", Binary, all},
    {"clip", Ternary, all},
    {"select", Choice, all},
    {"cast", Conversion, all, any_pair},
    {"cast_sat", Conversion, numbers, saturable},
    {"cast_rn", Conversion, numbers, roundable},
    {"cast_rz", Conversion, numbers, roundable},
    {"cast_ru", Conversion, numbers, roundable},
    {"cast_rd", Conversion, numbers, roundable},
    {"div", Binary, floats},
    {"fma", Ternary, most_floats},
    {"rcp", Unary, floats},
    {"sqrt", Unary, floats},
    {"rsqrt", Unary, floats},
    {"floor", Unary, all},
    {"ceil", Unary, all},
    {"trunc", Unary, all},
    {"rint", Unary, numbers},
    {"round_away", Unary, floats},
    {"fmin", Binary, all},
    {"fmax", Binary, all},
    {"copysign", Binary, floats},
    {"isnan", Predicate, all},
    {"isinf", Predicate, all},
    {"isfinite", Predicate, all},
    {"signbit", Predicate, all},
    {"rem_nearest", Binary, wide},
    {"fdim", Binary, wide},
    {"nextafter", Binary, floats},
    {"hypot", Binary, floats},
    {"atan2", Binary, floats},
    {"ldexp", Scaling, floats},
    {"logb", Unary, wide},
    {"frexp_fraction", Unary, floats},
    {"modf_fraction", Unary, floats},
    {"cbrt", Unary, floats},
    {"rcbrt", Unary, wide},
    {"saturate", Unary, single},
    {"exp", Unary, floats},
    {"exp2", Unary, floats},
    {"exp10", Unary, most_floats},
    {"log", Unary, floats},
    {"log2", Unary, floats},
    {"log10", Unary, floats},
    {"sin", Unary, floats},
    {"cos", Unary, floats},
    {"tanh", Unary, floats},
    {"expm1", Unary, floats},
    {"log1p", Unary, floats},
    {"tan", Unary, floats},
    {"sincos_sin", Unary, wide},
    {"sincos_cos", Unary, wide},
    {"sinpi", Unary, wide},
    {"cospi", Unary, wide},
    {"asin", Unary, floats},
    {"acos", Unary, floats},
    {"atan", Unary, floats},
    {"sinh", Unary, floats},
    {"cosh", Unary, floats},
    {"asinh", Unary, floats},
    {"acosh", Unary, floats},
    {"atanh", Unary, floats},
    {"erf", Unary, floats},
    {"erfc", Unary, floats},
    {"erfinv", Unary, floats},
    {"erfcinv", Unary, wide},
    {"normcdf", Unary, most_floats},
    {"normcdfinv", Unary, wide},
    {"tgamma", Unary, most_floats},
    {"lgamma", Unary, floats},
    {"add_rn", Binary, wide},
    {"add_rz", Binary, wide},
    {"add_ru", Binary, wide},
    {"add_rd", Binary, wide},
    {"sub_rn", Binary, wide},
    {"sub_rz", Binary, wide},
    {"sub_ru", Binary, wide},
    {"sub_rd", Binary, wide},
    {"mul_rn", Binary, wide},
    {"mul_rz", Binary, wide},
    {"mul_ru", Binary, wide},
    {"mul_rd", Binary, wide},
    {"div_rn", Binary, wide},
    {"div_rz", Binary, wide},
    {"div_ru", Binary, wide},
    {"div_rd", Binary, wide},
    {"fma_rn", Ternary, wide},
    {"fma_rz", Ternary, wide},
    {"fma_ru", Ternary, wide},
    {"fma_rd", Ternary, wide},
    {"rcp_rn", Unary, wide},
    {"rcp_rz", Unary, wide},
    {"rcp_ru", Unary, wide},
    {"rcp_rd", Unary, wide},
    {"sqrt_rn", Unary, wide},
    {"sqrt_rz", Unary, wide},
    {"sqrt_ru", Unary, wide},
    {"sqrt_rd", Unary, wide},
    {"rsqrt_rn", Unary, single},
    {"fast_div", Binary, single},
    {"fast_exp", Unary, single},
    {"fast_exp10", Unary, single},
    {"fast_log", Unary, single},
    {"fast_log2", Unary, single},
    {"fast_log10", Unary, single},
    {"fast_sin", Unary, single},
    {"fast_cos", Unary, single},
    {"fast_tanh", Unary, single_and_halves},
});

// Names that C and NumPy give different meanings.
constexpr auto kAmbiguous = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"remainder", "rem_trunc (the dividend's sign) or mod_floor (the divisor's sign); C's is rem_nearest"},
    {"mod", "rem_trunc (the dividend's sign) or mod_floor (the divisor's sign)"},
    {"round", "rint (halves go to the even neighbour) or round_away (halves go away from zero)"},
});

const std::vector<std::span<const Operation>>& tables() {
  static const auto kTables = [] {
    std::vector<std::span<const Operation>> all{kOperations};
    for (const StatementKind* kind : statement_kinds()) all.push_back(kind->operations);
    return all;
  }();
  return kTables;
}

}  // namespace

std::span<const Operation> operations() { return kOperations; }

const Operation& operation_named(std::string_view name) {
  for (const std::span<const Operation> table : tables()) {
    const auto found = std::ranges::find(table, name, &Operation::name);
    if (found != table.end()) return *found;
  }
  for (const auto& [ambiguous, choices] : kAmbiguous) {
    if (name == ambiguous) throw Error("'{}' means different things in C and NumPy; say {}", name, choices);
  }
  std::vector<std::string> names = type_names();
  std::ranges::copy(operation_names(), std::back_inserter(names));
  throw Error("{}", unknown_name("operation", name, names));
}

std::vector<std::string> operation_names() {
  std::vector<std::string> names;
  for (const std::span<const Operation> table : tables()) {
    for (const Operation& operation : table) names.emplace_back(operation.name);
  }
  return names;
}

std::vector<Type> operand_types(const Operation& operation, Type type) {
  switch (operation.signature) {
    case Binary:
    case Comparison: return {type, type};
    case Ternary: return {type, type, type};
    case Scaling: return {type, Type::I32};
    case Choice: return {Type::Bool, type, type};
    default: return {type};
  }
}

Type result_type_of(const Operation& operation, Type type) {
  if (operation.kind != nullptr && operation.kind->result_type != nullptr)
    return operation.kind->result_type(operation, type);
  return operation.signature == Comparison || operation.signature == Predicate ? Type::Bool : type;
}

}  // namespace lockstep
