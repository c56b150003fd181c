#include <algorithm>
#include <array>
#include <span>

#include <fmt/core.h>

#include "backends/cuda/source/spelling.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

constexpr bool kDeviceOnly = true;

// `names` are globs, apart by spaces. In `pattern`, NAME is the operation's name less any fast_ and its
// rounding suffix, and MODE is that suffix. F is f for f32, and P is f or d. LAST is 2 to the type's
// precision.
struct Row {
  std::string_view names;
  std::string_view pattern;
  bool device_only = false;
  int first_arch = 0;
};

// The ls_ functions are in floats.cuh.
constexpr auto kWide = std::to_array<Row>({
    {"add", "{a} + {b}"},
    {"sub", "{a} - {b}"},
    {"mul", "{a} * {b}"},
    {"div", "{a} / {b}"},
    {"rcp", "1 / {a}"},
    {"neg", "-{a}"},
    {"abs", "fabs<F>({a})"},
    {"sign", "{a} > 0 ? 1 : {a} < 0 ? -1 : {a} * 0"},
    {"fma", "fma<F>({a}, {b}, {c})"},
    {"div_trunc", "ls_trunc_quotient({a}, {b}, <LAST><F>)"},
    {"div_floor", "ls_floor_quotient({a}, {b}, <LAST><F>)"},
    {"rem_trunc", "fmod<F>({a}, {b})"},
    {"mod_floor", "ls_floor_remainder({a}, {b})"},
    {"rem_nearest", "remainder<F>({a}, {b})"},
    {"round_away", "round<F>({a})"},
    {"min max", "isnan({a}) ? {a} : isnan({b}) ? {b} : f<NAME><F>({a}, {b})"},
    {"clip", "isnan({a}) ? {a} : isnan({b}) ? {b} : isnan({c}) ? {c} : fmin<F>(fmax<F>({a}, {b}), {c})"},
    {"eq", "{a} == {b}"},
    {"ne", "{a} != {b}"},
    {"lt", "{a} < {b}"},
    {"le", "{a} <= {b}"},
    {"gt", "{a} > {b}"},
    {"ge", "{a} >= {b}"},
    {"isnan isinf isfinite signbit", "<NAME>({a})"},
    {"frexp_fraction modf_fraction", "ls_<NAME>({a})"},
    {"sincos_sin", "ls_sincos({a}, 0)"},
    {"sincos_cos", "ls_sincos({a}, 1)"},
    {"fmin fmax fdim copysign nextafter ldexp hypot pow atan2", "<NAME><F>({a}, {b})"},
    {"floor ceil trunc rint logb sqrt rsqrt cbrt rcbrt exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan "
     "asin "
     "acos atan sinh cosh tanh asinh acosh atanh erf erfc tgamma lgamma",
     "<NAME><F>({a})"},
    {"sinpi cospi erfinv erfcinv normcdf normcdfinv", "<NAME><F>({a})", kDeviceOnly},
    {"saturate", "__saturatef({a})", kDeviceOnly},
    {"add_r? sub_r? mul_r? div_r?", "__<P><NAME><MODE>({a}, {b})"},
    {"rcp_r? sqrt_r?", "__<P><NAME><MODE>({a})"},
    {"fma_r?", "__fma<F><MODE>({a}, {b}, {c})", kDeviceOnly},
    {"rsqrt_rn", "__frsqrt_rn({a})", kDeviceOnly},
    {"fast_div", "__fdividef({a}, {b})", kDeviceOnly},
    {"fast_tanh", "__tanhf({a})", kDeviceOnly, 75},
    {"fast_*", "__<NAME>f({a})", kDeviceOnly},
});

// For f16 and bf16. Two is nothing, or 2 when they are packed.
constexpr auto kHalves = std::to_array<Row>({
    {"add sub mul eq lt le gt ge", "__h<NAME><TWO>({a}, {b})"},
    {"ne", "__hneu<TWO>({a}, {b})"},
    {"div", "__h<TWO>div({a}, {b})"},
    {"neg abs isnan", "__h<NAME><TWO>({a})"},
    {"min max", "__h<NAME><TWO>_nan({a}, {b})"},
    {"fmin", "__hmin<TWO>({a}, {b})"},
    {"fmax", "__hmax<TWO>({a}, {b})"},
    {"fma", "__hfma<TWO>({a}, {b}, {c})", kDeviceOnly, 53},
    {"floor ceil trunc rint sqrt rsqrt rcp exp exp2 exp10 log log2 log10 sin cos tanh", "h<TWO><NAME>({a})",
     kDeviceOnly, 53},
    {"fast_tanh", "h<TWO>tanh_approx({a})", kDeviceOnly, 75},
});

// What CUDA lacks for a narrow type, but its manual advises doing in f32. That has over twice the precision,
// so rounding twice does no harm.
constexpr std::string_view kHalvesInF32 =
    "sign copysign div_trunc div_floor rem_trunc mod_floor round_away isfinite signbit";
constexpr std::string_view kFp8InF32 = "add sub mul div neg abs eq ne lt le gt ge isnan";

bool has(std::string_view names, std::string_view name) {
  return std::ranges::any_of(split(names, ' '),
                             [&](const std::string& glob) { return glob_matches(glob, name); });
}

std::optional<Spelling> look_up(std::span<const Row> table, std::string_view name, Type type, bool packed) {
  const auto found = std::ranges::find_if(table, [&](const Row& row) { return has(row.names, name); });
  if (found == table.end()) return std::nullopt;
  const std::string_view mode = glob_matches("*_r?", name) ? name.substr(name.size() - 3) : "";
  name.remove_suffix(mode.size());
  if (name.starts_with("fast_")) name.remove_prefix(5);
  const bool single = type != Type::F64;
  std::string pattern =
      replace_all(std::string(found->pattern), "<LAST>", fmt::format("0x1p{}", fraction_bits_of(type) + 1));
  for (const auto& [word, text] :
       std::initializer_list<std::pair<std::string_view, std::string_view>>{{"<NAME>", name},
                                                                            {"<MODE>", mode},
                                                                            {"<F>", single ? "f" : ""},
                                                                            {"<P>", single ? "f" : "d"},
                                                                            {"<TWO>", packed ? "2" : ""}}) {
    pattern = replace_all(std::move(pattern), word, text);
  }
  return Spelling{pattern, name == "fma" && type == Type::BF16 ? 80 : found->first_arch, found->device_only};
}

// As CUDA's conversion functions call them.
std::string_view word_for(Type type) {
  return std::array{"",    "char", "short",    "int",   "ll",     "uchar", "ushort", "uint",
                    "ull", "half", "bfloat16", "float", "double", "",      ""}
      .at(static_cast<std::size_t>(type));
}

bool is_fp8(Type type) { return is_float(type) && size_of(type) == 1; }

// `value` is of type `from`. Widening to f32 loses nothing, and spares the narrow types a conversion that
// they lack.
std::string plain_cast(const std::string& value, Type from, Type to) {
  if (is_fp8(to) && !is_float(from)) return fmt::format("ls_{}((f64)({}))", name_of(to), value);
  if (is_fp8(to)) return fmt::format("ls_{}({}({}))", name_of(to), is_fp8(from) ? "(f32)" : "", value);
  return is_narrow(from) && is_float(to) ? fmt::format("(f32)({})", value) : value;
}

Spelling conversion(std::string_view name, Type from, Type to) {
  if (name == "cast") return {plain_cast("{a}", from, to)};
  if (name != "cast_sat")
    return {fmt::format("__{}2{}{}({{a}})", word_for(from), word_for(to), name.substr(4)), 0, kDeviceOnly};
  if (is_fp8(to)) return {"{a}"};
  if (is_narrow(from)) return {fmt::format("__{}2{}_rz({{a}})", word_for(from), word_for(to))};
  return {"ls_clamp_{R}({a})", 0, kDeviceOnly};
}

}  // namespace

std::optional<Spelling> float_spelling(const Expr& node, bool packed) {
  const std::string_view name = node.operation->name;
  const Type type = operand_type(node);
  if (packed) return size_of(type) == 2 && is_float(type) ? look_up(kHalves, name, type, true) : std::nullopt;
  if (node.operation->signature == Signature::Conversion) return conversion(name, type, node.type);
  if (name == "select") return Spelling{"{a} ? {b} : {c}"};
  if (!is_narrow(type)) return look_up(kWide, name, type, false);
  if (!is_fp8(type)) {
    if (name == "isinf") return Spelling{"__hisinf({a})"};
    if (name == "clip")
      return Spelling{
          "__hisnan({a}) ? {a} : __hisnan({b}) ? {b} : __hisnan({c}) ? {c} : __hmin(__hmax({a}, {b}), {c})"};
    if (std::optional<Spelling> native = look_up(kHalves, name, type, false)) return native;
  }
  if (!has(is_fp8(type) ? kFp8InF32 : kHalvesInF32, name)) return std::nullopt;
  std::optional<Spelling> wide = look_up(kWide, name, type, false);
  if (!wide) return wide;
  for (const char* operand : {"{a}", "{b}"})
    wide->pattern = replace_all(wide->pattern, operand, fmt::format("((f32){})", operand));
  wide->pattern = plain_cast(wide->pattern, Type::F32, node.type);
  return wide;
}

}  // namespace lockstep::cuda
