#include "program/lines.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep {

std::optional<std::size_t> axis_of(const Statement& statement, std::size_t rank) {
  const std::optional<std::int64_t> axis = statement.option("axis");
  if (!axis) return std::nullopt;
  const auto dimensions = static_cast<std::int64_t>(rank);
  if (*axis < -dimensions || *axis >= dimensions) {
    throw Error("{} has axis={}, but its operand has {}", statement.operation->name, *axis,
                counted(rank, "dimension"));
  }
  return *axis < 0 ? *axis + dimensions : *axis;
}

Lines lines_of(const Statement& statement, const Shape& shape) {
  const std::optional<std::size_t> axis = axis_of(statement, shape.size());
  if (!axis) return {.length = element_count(shape)};
  Lines lines{.length = shape[*axis]};
  for (std::size_t other = 0; other < shape.size(); ++other) {
    if (other != *axis) lines.count *= shape[other];
    if (other > *axis) lines.step *= shape[other];
  }
  return lines;
}

bool is_exclusive(const Operation& scan) { return scan.name.starts_with("exclusive_"); }

}  // namespace lockstep
