// A surface is read and written at the texel that its coordinates name, and nowhere else.

#include <algorithm>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "engine/cases/programs.hpp"
#include "suites/suites.hpp"
#include "suites/texture/texels.hpp"

namespace lockstep {
namespace {

Program program_for(std::string_view operation, const Input& surface, const Geometry& geometry) {
  std::vector<Input> others;
  for (std::size_t axis = 0; axis < geometry.shape.size(); ++axis)
    others.push_back({axis == geometry.dimensions() ? "layer" : std::string(1, "xyz"[axis]), Type::I32});
  if (operation == "surface_write")
    others.push_back({.name = "a", .type = surface.type, .components = surface.components});
  return program_on(operation, surface, geometry, others);
}

// Every texel, and unless that would trap a margin of two around them. A write leaves a third of them out.
void expect_accesses(Check& check, const Program& program, const Geometry& geometry) {
  const Input& surface = program.inputs[0];
  const bool writes = program.statements[0].is(kinds::surface_write);
  const auto margin = [&](std::size_t axis) -> std::uint64_t {
    return surface.texture.beyond == Beyond::Trap || axis == geometry.dimensions() ? 0 : 2;
  };
  std::uint64_t places = 1;
  for (std::size_t axis = 0; axis < geometry.shape.size(); ++axis)
    places *= geometry.extent(axis) + (2 * margin(axis));

  std::vector<Column> inputs(program.inputs.size());
  inputs[0] = random_texels(surface, element_count(geometry.shape), check.random());
  for (std::uint64_t place = 0, stream = check.random(); place < places; ++place) {
    if (writes && random_bits(stream, place) % 3 == 0) continue;
    for (std::uint64_t axis = 0, rest = place; axis < geometry.shape.size(); ++axis) {
      const std::uint64_t extent = geometry.extent(axis) + (2 * margin(axis));
      inputs[axis + 1].push_back(((rest % extent) - margin(axis)) & mask_of(Type::I32));
      rest /= extent;
    }
  }
  const Shape shape{inputs[1].size()};
  if (writes) inputs.back() = random_texels(surface, shape[0], check.random());
  check.expect(dense_trial(program, shape, std::move(inputs), geometry.shape));
}

void add_surfaces(std::vector<Case>& cases, Input surface, const Geometry& geometry) {
  for (const std::string_view operation : {"surface_read", "surface_write"}) {
    for (const auto& [name, beyond] :
         {std::pair{"inside", Beyond::Trap}, {"clamp", Beyond::Clamp}, {"zero", Beyond::Zero}}) {
      // Writes that are clamped would collide.
      if (beyond == Beyond::Clamp && operation == "surface_write") continue;
      surface.texture.beyond = beyond;
      cases.push_back(case_of(
          fmt::format("texture/{}/{}/{}-{}", operation, texel_name(surface), geometry.name, name),
          program_for(operation, surface, geometry),
          [geometry](Check& check, const Program& program) { expect_accesses(check, program, geometry); }));
    }
  }
}

}  // namespace

void add_surface_cases(std::vector<Case>& cases) {
  for (const auto& [type, components] :
       {std::pair{Type::U8, 1U}, {Type::I16, 1U}, {Type::U8, 4U}, {Type::I32, 2U}, {Type::F32, 4U}}) {
    for (const Geometry& geometry : array_geometries()) {
      add_surfaces(cases, {.name = "t", .type = type, .components = components, .route = Route::Surface},
                   geometry);
    }
  }
}

}  // namespace lockstep
