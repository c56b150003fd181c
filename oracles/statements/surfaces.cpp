// Surface reads and writes, whose coordinates count texels.

#include <algorithm>
#include <optional>

#include "oracles/statements/task.hpp"

namespace lockstep {
namespace {

// Nothing, for a place outside that is not clamped. The last coordinate of a layered surface is its layer.
std::optional<std::uint64_t> texel_at(const RootTask& task, std::uint64_t element, bool clamps) {
  const Shape& shape = task.question.table.shape;
  std::uint64_t texel = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t given = to_signed(Type::I32, task.operands[shape.size() - axis][element]);
    const std::int64_t inside =
        std::clamp<std::int64_t>(given, 0, static_cast<std::int64_t>(shape[axis]) - 1);
    if (inside != given && !clamps) return std::nullopt;
    texel = (texel * shape[axis]) + static_cast<std::uint64_t>(inside);
  }
  return texel;
}

}  // namespace

void answer_surface(const RootTask& task, Expected& expected) {
  const Input& surface = task.table_input();
  const std::vector<Expr>& components = task.question.program.outputs[0].components;
  const bool writes = task.root.operation->signature == Signature::Paint;
  Column& results = expected.outputs[0];
  if (writes) results = task.table();
  std::vector<bool> written(expected.marks.size());
  for (std::uint64_t i = 0; i < task.count; ++i) {
    const std::optional<std::uint64_t> texel = texel_at(task, i, surface.texture.beyond == Beyond::Clamp);
    if (!texel) {
      expected.is_safe &= surface.texture.beyond != Beyond::Trap;
      continue;
    }
    for (std::size_t c = 0; c < components.size(); ++c) {
      const std::uint64_t at = (*texel * surface.components) + components[c].operands[0].component;
      if (writes) {
        results[at] = task.operands[task.root.operands.size() - 1 + c][i];
      } else {
        results[(i * components.size()) + c] = task.table()[at];
      }
    }
    if (writes && written[*texel]) expected.marks[*texel] = mark::unjudged(mark::kOrderMatters);
    if (writes) written[*texel] = true;
  }
}

}  // namespace lockstep
