#include "oracles/statements/surfaces.hpp"

#include <algorithm>

namespace lockstep {

// The last coordinate of a layered surface is its layer.
std::optional<std::uint64_t> texel_at(const Task& task, std::uint64_t element) {
  const bool clamps = task.table_input().texture.beyond == Beyond::Clamp;
  const Shape& shape = task.table_shape;
  std::uint64_t texel = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t given = to_signed(Type::I32, task.operands[shape.size() - axis].right[element]);
    const std::int64_t inside =
        std::clamp<std::int64_t>(given, 0, static_cast<std::int64_t>(shape[axis]) - 1);
    if (inside != given && !clamps) return std::nullopt;
    texel = (texel * shape[axis]) + static_cast<std::uint64_t>(inside);
  }
  return texel;
}

bool require_no_trap(Task& task) {
  for (std::size_t axis = 0; axis < task.table_shape.size(); ++axis) task.require_exact(axis + 1);
  for (std::uint64_t i = 0; i < task.count() && task.table_input().texture.beyond == Beyond::Trap; ++i)
    task.is_safe = task.is_safe && texel_at(task, i);
  return task.is_safe;
}

}  // namespace lockstep
