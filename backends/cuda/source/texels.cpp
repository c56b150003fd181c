#include "backends/cuda/source/texels.hpp"

#include <array>

namespace lockstep::cuda {

std::string texel_type(const Input& input, unsigned components) {
  const Type type = value_type(input);
  const bool normalizable = is_integer(input.type) && size_of(input.type) <= 2;
  if (input.components == 3 || size_of(type) > 4 || (!is_integer(type) && type != Type::F32) ||
      (input.texture.normalized && !normalizable)) {
    unsupported(fmt::format("that read of a {}x{} texture", name_of(input.type), input.components));
  }
  if (type == Type::F32) return fmt::format("float{}", components);
  return fmt::format("{}{}{}", is_signed_integer(type) ? "" : "u",
                     std::array{"char", "short", "int"}.at(size_of(type) / 2), components);
}

std::string geometry_of(const Input& table) {
  switch (table.texture.memory) {
    case TextureMemory::Linear:
      if (table.rank != 1 || table.route == Route::Surface) unsupported("those coordinates in linear memory");
      return "1Dfetch";
    case TextureMemory::Layered: return fmt::format("{}DLayered", table.rank - 1);
    case TextureMemory::Mipmapped: return fmt::format("{}DLod", table.rank);
    default: return fmt::format("{}D", table.rank);
  }
}

std::vector<std::string> coordinate_arguments(Writer& out, const Input& table,
                                              std::span<const Expr> coordinates) {
  std::vector<std::string> given = out.values(coordinates);
  if (table.route != Route::Surface) return given;
  // A surface's x counts bytes.
  given[0] =
      out.place(given[0], fmt::format("(int)sizeof({}) * {}", texel_type(table, table.components), given[0]));
  given.emplace_back(std::array{"cudaBoundaryModeTrap", "cudaBoundaryModeClamp", "cudaBoundaryModeZero"}.at(
      static_cast<std::size_t>(table.texture.beyond)));
  return given;
}

}  // namespace lockstep::cuda
