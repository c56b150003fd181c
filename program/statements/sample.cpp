// Reads of a texture or a surface at coordinates. Each gives all the components of a texel.

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "program/domains.hpp"
#include "program/statement.hpp"

namespace lockstep {
namespace {

using namespace domains;

constexpr std::array kOperations{
    row(kinds::sample, "sample", texels),
    row(kinds::sample, "sample_corners", texels),
    row(kinds::sample, "surface_read", texels),
};

constexpr unsigned kCorners = 4;

// A layer or a mipmap's level follows the coordinates. Only a place in linear memory, a layer and a surface's
// coordinates are integers.
std::vector<Type> coordinate_types(const Input& table) {
  const TextureMemory memory = table.texture.memory;
  std::vector types(table.rank,
                    table.route == Route::Surface || memory == TextureMemory::Linear ? Type::I32 : Type::F32);
  if (memory == TextureMemory::Layered) types.back() = Type::I32;
  if (memory == TextureMemory::Mipmapped) types.push_back(Type::F32);
  return types;
}

void check(Statement& statement, const Program& program) {
  const std::string_view name = statement.operation->name;
  const Input& table = program.value(statement.operands[0].source);
  const Route route = name == "surface_read" ? Route::Surface : Route::Texture;
  if (table.route != route) throw Error("{} takes an input whose route is {}", name, name_of(route));
  const std::vector<Type> wanted = coordinate_types(table);
  if (!std::ranges::equal(statement.element_operands(), wanted, {}, &Expr::type))
    throw Error("{} takes {} and coordinates of ({})", name, table.name, names_of(wanted));
  if (name != "sample_corners") return;
  if (table.rank != 2 || table.texture.memory != TextureMemory::Array)
    throw Error("sample_corners takes an array of two dimensions");
  statement.result.components = kCorners;
}

}  // namespace

constinit const StatementKind kinds::sample{.name = "sample",
                                            .operations = kOperations,
                                            .first = FirstOperand::Read,
                                            .takes_texels = true,
                                            .check = check,
                                            .result = one_for_each};

}  // namespace lockstep
