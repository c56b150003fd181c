#include "oracles/expressions/texture.hpp"

#include <algorithm>

#include "oracles/floats/format.hpp"

namespace lockstep {

Bits fetch_texel(const Input& input, Bits stored) {
  const Type type = input.type;
  if (type == Type::F16) return round_to(Type::F32, decode(type, stored));
  if (!input.texture.normalized) return stored;
  // A signed type has one more negative code than positive ones, and its two lowest both read as -1.
  const auto size = static_cast<double>(std::min(magnitude_of(type, stored), largest_of(type)));
  return round_to(Type::F32,
                  (is_negative(type, stored) ? -size : size) / static_cast<double>(largest_of(type)));
}

}  // namespace lockstep
