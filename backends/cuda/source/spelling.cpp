#include "backends/cuda/source/spelling.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "backends/backend.hpp"

namespace lockstep::cuda {
namespace {

struct Row {
  std::string_view name;
  std::string_view pattern;
  int first_arch = 0;
};

// The ls_ functions are in prelude.cuh.
constexpr auto kSpellings = std::to_array<Row>({
    {"add", "{a} + {b}"},
    {"sub", "{a} - {b}"},
    {"mul", "ls_mul({a}, {b})"},
    {"neg", "-{a}"},
    {"abs", "ls_abs({a})"},
    {"sign", "ls_sign({a})"},
    {"add_wrap", "({W}){a} + ({W}){b}"},
    {"sub_wrap", "({W}){a} - ({W}){b}"},
    {"mul_wrap", "({W}){a} * ({W}){b}"},
    {"add_sat", "ls_add_sat({a}, {b})"},
    {"sub_sat", "ls_sub_sat({a}, {b})"},
    {"mul_sat", "ls_mul_sat({a}, {b})"},
    {"mul_hi", "ls_mul_hi({a}, {b})"},
    {"abs_diff", "ls_abs_diff({a}, {b})"},
    {"avg_floor", "ls_avg_floor({a}, {b})"},
    {"avg_ceil", "ls_avg_ceil({a}, {b})"},
    {"div_trunc", "{a} / {b}"},
    {"div_floor", "ls_div_floor({a}, {b})"},
    {"rem_trunc", "{a} % {b}"},
    {"mod_floor", "ls_mod_floor({a}, {b})"},
    {"pow", "ls_pow({a}, {b})"},
    {"gcd", "ls_gcd({a}, {b})"},
    {"dot4", "__dp4a({a}, {b}, {c})", 61},
    {"and", "{a} & {b}"},
    {"or", "{a} | {b}"},
    {"xor", "{a} ^ {b}"},
    {"not", "~{a}"},
    {"shl", "({W}){a} << {b}"},
    {"shr", "{a} >> {b}"},
    {"rotl", "ls_rotl({a}, {b})"},
    {"rotr", "ls_rotr({a}, {b})"},
    {"popcount", "ls_popcount({a})"},
    {"clz", "ls_clz({a})"},
    {"ctz", "ls_clz(ls_bitreverse({a}))"},
    {"ffs", "ls_ffs({a})"},
    {"bitreverse", "ls_bitreverse({a})"},
    {"byteswap", "ls_byteswap({a})"},
    {"eq", "{a} == {b}"},
    {"ne", "{a} != {b}"},
    {"lt", "{a} < {b}"},
    {"le", "{a} <= {b}"},
    {"gt", "{a} > {b}"},
    {"ge", "{a} >= {b}"},
    {"min", "min(+{a}, +{b})"},
    {"max", "max(+{a}, +{b})"},
    {"clip", "min(max(+{a}, +{b}), +{c})"},
    {"select", "{a} ? {b} : {c}"},
    {"cast", "{a}"},
    {"cast_sat", "ls_cast_sat<{R}>({a})"},
});

}  // namespace

Spelling spelling_of(const Expr& node, bool packed) {
  const std::string_view name = node.operation->name;
  if (packed || is_float(node.type) || is_float(operand_type(node))) {
    if (std::optional<Spelling> spelling = float_spelling(node, packed)) return *std::move(spelling);
  } else if (const auto* row = std::ranges::find(kSpellings, name, &Row::name); row != kSpellings.end()) {
    const bool divides = name.starts_with("div_") || name == "rem_trunc" || name == "mod_floor";
    return {.pattern = std::string(row->pattern), .first_arch = row->first_arch, .can_trap = divides};
  }
  throw NoResult(NoResult::Kind::Unsupported,
                 fmt::format("{} has no {}spelling in CUDA C++", name, packed ? "packed " : ""));
}

}  // namespace lockstep::cuda
