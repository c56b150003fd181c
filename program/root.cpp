#include "program/root.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace lockstep {
namespace {

bool all(Type /*type*/) { return true; }
bool truths(Type type) { return type == Type::Bool; }
bool integers(Type type) { return is_integer(type); }
bool integers_and_bool(Type type) { return !is_float(type); }
bool numbers(Type type) { return type != Type::Bool; }
bool most_numbers(Type type) { return is_integer(type) || (is_float(type) && size_of(type) > 1); }
bool wide_numbers(Type type) { return most_numbers(type) && size_of(type) >= 4; }
bool integers_and_wide(Type type) { return is_integer(type) || wide_numbers(type); }
bool unsigned_words(Type type) { return type == Type::U32 || type == Type::U64; }
bool texels(Type type) { return type == Type::F32 || (is_integer(type) && size_of(type) <= 4); }

using enum Signature;

constexpr Operation row(std::string_view name, Signature signature, Domain serves,
                        std::string_view combines = "") {
  return {name, signature, serves, nullptr, combines};
}

constexpr auto kRoots = std::to_array<Operation>({
    row("sum", Reduction, numbers, "add"),
    row("prod", Reduction, numbers, "mul"),
    row("amin", Reduction, all, "min"),
    row("amax", Reduction, all, "max"),
    row("argmin", Reduction, all, "argmin"),
    row("argmax", Reduction, all, "argmax"),
    row("any", Reduction, all, "or"),
    row("all", Reduction, all, "and"),
    row("compose", Reduction, unsigned_words, "compose"),
    row("cumsum", Scan, numbers, "add"),
    row("cumprod", Scan, numbers, "mul"),
    row("cummin", Scan, all, "min"),
    row("cummax", Scan, all, "max"),
    row("cumcompose", Scan, unsigned_words, "compose"),
    row("exclusive_cumsum", ExclusiveScan, most_numbers, "add"),
    row("exclusive_cumprod", ExclusiveScan, most_numbers, "mul"),
    row("exclusive_cumcompose", ExclusiveScan, unsigned_words, "compose"),
    row("gather", Gather, all),
    row("scatter", Scatter, all, "store"),
    row("atomic_add", Scatter, all, "add"),
    row("atomic_sub", Scatter, numbers, "sub"),
    row("atomic_min", Scatter, all, "min"),
    row("atomic_max", Scatter, all, "max"),
    row("atomic_and", Scatter, integers_and_bool, "and"),
    row("atomic_or", Scatter, integers_and_bool, "or"),
    row("atomic_xor", Scatter, integers_and_bool, "xor"),
    row("atomic_inc", Scatter, unsigned_words, "inc"),
    row("atomic_dec", Scatter, unsigned_words, "dec"),
    row("atomic_exch", Scatter, most_numbers, "exch"),
    row("atomic_cas", Scatter, most_numbers, "cas"),
    row("fetch_add", Fetch, most_numbers, "add"),
    row("fetch_sub", Fetch, integers_and_wide, "sub"),
    row("fetch_min", Fetch, most_numbers, "min"),
    row("fetch_max", Fetch, most_numbers, "max"),
    row("fetch_and", Fetch, integers, "and"),
    row("fetch_or", Fetch, integers, "or"),
    row("fetch_xor", Fetch, integers, "xor"),
    row("fetch_inc", Fetch, unsigned_words, "inc"),
    row("fetch_dec", Fetch, unsigned_words, "dec"),
    row("fetch_exch", Fetch, most_numbers, "exch"),
    row("fetch_cas", Fetch, most_numbers, "cas"),
    row("shfl", Shuffle, most_numbers),
    row("shfl_up", Shuffle, most_numbers),
    row("shfl_down", Shuffle, most_numbers),
    row("shfl_xor", Shuffle, most_numbers),
    row("vote_any", Warp, truths, "or"),
    row("vote_all", Warp, truths, "and"),
    row("ballot", Warp, truths),
    row("match_any", Warp, wide_numbers),
    row("warp_sum", Warp, most_numbers, "add"),
    row("warp_min", Warp, most_numbers, "min"),
    row("warp_max", Warp, most_numbers, "max"),
    row("warp_and", Warp, integers, "and"),
    row("warp_or", Warp, integers, "or"),
    row("warp_xor", Warp, integers, "xor"),
    row("sample", Sample, texels),
    row("sample_corners", Sample, texels),
    row("surface_read", Sample, texels),
    row("surface_write", Paint, texels),
});

bool paints(Type type, std::span<const Type> rest) {
  return rest.size() >= 2 && rest.size() <= 4 && rest.back() == type &&
         std::ranges::all_of(rest.first(rest.size() - 1), is_integer);
}

// What a root takes after its first operand, in words, if `rest` is not that.
std::string_view wanted_by(const Operation& root, Type type, std::span<const Type> rest) {
  const auto is = [&](std::initializer_list<Type> wanted) { return std::ranges::equal(rest, wanted); };
  const bool indexed = !rest.empty() && is_integer(rest[0]);
  switch (root.signature) {
    case Gather: return rest.size() == 1 && indexed ? "" : "a table and an integer";
    case Scatter:
    case Fetch:
      if (root.combines == "cas")
        return indexed && is({rest[0], type, type}) ? "" : "a table, an integer and two of the table's type";
      return indexed && is({rest[0], type}) ? "" : "a table, an integer and a value of the table's type";
    case Shuffle:
      return is({Type::U32, Type::I32, Type::I32}) ? "" : "a value, a u32 mask, an i32 lane and an i32 width";
    case Warp: return is({Type::U32}) ? "" : "a value and a u32 mask";
    case Sample: return !rest.empty() && rest.size() <= 4 ? "" : "a table and its coordinates";
    case Paint: return paints(type, rest) ? "" : "a table, its coordinates and a value";
    default: return rest.empty() ? "" : "one operand";
  }
}

}  // namespace

std::span<const Operation> roots() { return kRoots; }

Type root_type(const Operation& root, std::span<const Type> operands) {
  if (const std::string_view wanted = wanted_by(root, operands[0], operands.subspan(1)); !wanted.empty())
    throw Error("{} takes {}", root.name, wanted);
  return result_type_of(root, operands[0]);
}

const Expr* root_of(const Program& program) {
  if (program.outputs.empty()) return nullptr;
  const Expr& top = program.outputs[0].components[0];
  return top.operation != nullptr && top.operation->is_root() ? &top : nullptr;
}

bool has_root(const Program& program, std::initializer_list<Signature> among) {
  const Expr* root = root_of(program);
  return root != nullptr && std::ranges::count(among, root->operation->signature) != 0;
}

bool lies_in_output(const Program& program, std::size_t input) {
  return program.inputs[input].in_place ||
         (program.inputs[input].form == Form::Table && has_root(program, {Scatter}));
}

bool is_updated(const Program& program, std::size_t input) {
  return program.inputs[input].in_place ||
         (program.inputs[input].form == Form::Table && has_root(program, {Scatter, Fetch, Paint}));
}

Shape result_shape(const Program& program, const Shape& shape, const Table& table) {
  if (has_root(program, {Reduction})) return {lines_of(program, shape).count};
  return has_root(program, {Scatter, Paint}) ? table.shape : shape;
}

Lines lines_of(const Program& program, const Shape& shape) {
  if (!program.axis || shape.size() == 1) return {.length = element_count(shape)};
  return *program.axis == 0 ? Lines{shape[1], shape[0], 1, shape[1]} : Lines{shape[0], shape[1], shape[1], 1};
}

}  // namespace lockstep
