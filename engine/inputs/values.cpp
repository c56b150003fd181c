#include "engine/inputs/values.hpp"

#include <numeric>
#include <unordered_set>

#include "engine/inputs/float_values.hpp"
#include "program/generated.hpp"

namespace lockstep {
namespace {

Column wrapped(Type type, Column values) {
  for (Bits& value : values) value &= mask_of(type);
  return distinct(values);
}

constexpr Bits minus(Bits value) { return Bits{0} - value; }

}  // namespace

Column distinct(const Column& values) {
  Column kept;
  std::unordered_set<Bits> seen;
  for (const Bits value : values) {
    if (seen.insert(value).second) kept.push_back(value);
  }
  return kept;
}

Column core_values(Type type) {
  if (is_float(type)) return core_floats(type);
  const Bits top = Bits{1} << (width_of(type) - 1);
  return wrapped(type, {0, 1, 2, 7, minus(1), minus(2), width_of(type) - 1, top - 1, top, top + 1,
                        0x55aa33cc0ff0a55aU, 0xfedcba9876543281U});
}

Column scalar_values(Type type) {
  if (is_float(type)) return core_floats(type);
  const Bits top = Bits{1} << (width_of(type) - 1);
  return wrapped(type, {0, 1, 7, minus(1), minus(2), top - 1, top, 0xfedcba9876543281U});
}

Column edge_values(Type type) {
  if (is_float(type)) return edge_floats(type);
  Column values = core_values(type);
  const Bits top = Bits{1} << (width_of(type) - 1);
  values.insert(values.end(), {3, 10, minus(3), minus(7), top - 2, top + 2, top / 2, minus(top / 2),
                               0x5555555555555555U, 0xaaaaaaaaaaaaaaaaU, 0x0123456789abcdefU});
  // Shift counts, the ends of narrower types, and where f32 and f64 stop holding every integer.
  for (const unsigned power : {3U, 4U, 5U, 6U, 7U, 8U, 15U, 16U, 24U, 31U, 32U, 53U}) {
    if (power >= width_of(type)) break;
    const Bits value = Bits{1} << power;
    values.insert(values.end(), {value - 1, value, value + 1});
    if (power >= 7) values.insert(values.end(), {minus(value), minus(value + 1)});
  }
  // The largest number whose square fits the signed type of this width, and the next.
  const Bits root = 3037000499U >> ((64 - width_of(type)) / 2);
  values.insert(values.end(), {root, root + 1});
  return wrapped(type, values);
}

Column every_value(Type type) {
  Column values(mask_of(type) + 1);
  std::iota(values.begin(), values.end(), Bits{0});
  return values;
}

Column random_values(Type type, std::uint64_t count, std::uint64_t stream) {
  Column values(count);
  for (std::uint64_t i = 0; i < count; ++i) values[i] = spread_value(type, stream + i);
  return values;
}

std::vector<Column> crossed(std::span<const Column> columns) {
  std::uint64_t count = 1;
  for (const Column& column : columns) count *= column.size();
  std::vector<Column> result;
  std::uint64_t run = count;
  for (const Column& column : columns) {
    run /= column.size();
    Column& values = result.emplace_back();
    values.reserve(count);
    while (values.size() < count) {
      for (const Bits value : column) values.insert(values.end(), run, value);
    }
  }
  return result;
}

std::vector<Column> crossed_edges(std::span<const Type> types) {
  std::vector<Column> columns;
  for (const Type type : types) columns.push_back(types.size() < 3 ? edge_values(type) : core_values(type));
  return crossed(columns);
}

std::vector<Type> number_types() {
  using enum Type;
  return {I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64};
}

std::vector<Type> every_type() {
  std::vector<Type> types = number_types();
  types.insert(types.end(), {Type::Bool, Type::F8E4M3, Type::F8E5M2});
  return types;
}

}  // namespace lockstep
