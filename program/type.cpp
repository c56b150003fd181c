#include "program/type.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <stdexcept>

namespace lockstep {
namespace {

constexpr std::array<std::string_view, 15> kNames{"bool", "i8",  "i16", "i32",    "i64",
                                                  "u8",   "u16", "u32", "u64",    "f16",
                                                  "bf16", "f32", "f64", "f8e4m3", "f8e5m2"};

}  // namespace

Type unsigned_type(unsigned bytes) {
  for (const Type type : {Type::U8, Type::U16, Type::U32, Type::U64}) {
    if (size_of(type) == bytes) return type;
  }
  throw std::logic_error("no unsigned type has that size");
}

std::string name_of(Type type) { return std::string(kNames.at(static_cast<std::size_t>(type))); }

std::string names_of(const std::vector<Type>& types) {
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const Type type : types) names.push_back(name_of(type));
  return join(names, ", ");
}

std::optional<Type> find_type(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return std::nullopt;
  return static_cast<Type>(found - kNames.begin());
}

std::vector<std::string> type_names() { return {kNames.begin(), kNames.end()}; }

}  // namespace lockstep
