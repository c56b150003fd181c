// An unfiltered fetch returns every code that a texel can hold, in every channel, from every kind of memory.

#include <array>

#include <fmt/core.h>

#include "engine/cases/programs.hpp"
#include "engine/check/check.hpp"
#include "engine/inputs/layout.hpp"
#include "engine/inputs/values.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

struct Storage {
  std::string_view name;
  TextureMemory memory;
  unsigned rank;
};

constexpr auto kStorages = std::to_array<Storage>({{"linear", TextureMemory::Linear, 2},
                                                   {"pitched", TextureMemory::Pitched, 2},
                                                   {"array", TextureMemory::Array, 2},
                                                   {"array1d", TextureMemory::Array, 1}});

constexpr std::array kTexelTypes{Type::U8,  Type::I8,  Type::U16, Type::I16,
                                 Type::F16, Type::U32, Type::I32, Type::F32};

// 0 stands for a texture object, and the rest for a texture reference in PTX with that target.
constexpr std::array kReferenceArchs{0, 12, 13, 20, 30, 35, 50, 60, 70, 75, 80, 90, 100, 120};

Program fetch(const Input& texture, unsigned rank) {
  Program program{.inputs = {texture}, .outputs = {{.name = "out"}}};
  for (unsigned c = 0; c < texture.components; ++c)
    program.outputs[0].components.push_back(program.read(0, c));
  program.set_rank(rank);
  return program;
}

// All of them, or a sample of the 32-bit ones, in which f32 finds its zeros, subnormals, infinities and NaNs.
Column codes_of(Type type, Check& check) {
  if (size_of(type) < 4) return every_value(unsigned_type(size_of(type)));
  Column codes = random_values(Type::U32, 2048, check.random());
  const Column edges = edge_values(Type::U32);
  codes.insert(codes.end(), edges.begin(), edges.end());
  codes.insert(codes.end(),
               {0x007fffff, 0x00800000, 0x3f800000, 0x7f7fffff, 0x7f800000, 0xff800000, 0x7fc00000});
  return codes;
}

void fetch_every_code(Check& check, const Program& program) {
  const Input& texture = program.inputs[0];
  const Column codes = codes_of(texture.type, check);
  // An odd width and padded rows, so that a wrong pitch shows.
  const std::uint64_t width = codes.size() > 256 ? 251 : 23;
  const Shape shape =
      texture.rank == 1 ? Shape{codes.size()} : Shape{(codes.size() + width - 1) / width, width};
  Column texels;
  texels.reserve(element_count(shape) * texture.components);
  for (std::uint64_t i = 0, count = element_count(shape); i < count; ++i) {
    // Each channel starts elsewhere, so that a swap shows.
    for (unsigned c = 0; c < texture.components; ++c) {
      texels.push_back(codes[(i + (c * ((codes.size() / 4) + 1))) % codes.size()]);
    }
  }
  check.expect(
      with_padding(dense_trial(program, shape, {std::move(texels)}), {.row = texture.rank == 2 ? 3U : 0U}));
}

void add_fetches(std::vector<Case>& cases, Input texture) {
  for (const int arch : kReferenceArchs) {
    // The driver compiles each reference kernel by itself. Only the oldest target takes every format each
    // time.
    const bool quick = arch <= 12 || (texture.type == Type::U8 && texture.components == 4);
    for (const Storage& storage : kStorages) {
      if (arch != 0 && storage.rank == 1) continue;
      texture.texture.memory = storage.memory;
      texture.texture.reference_arch = arch;
      cases.push_back(for_each_program(
          fmt::format("texture/fetch{}/{}x{}/{}{}", texture.texture.normalized ? "_normalized" : "",
                      name_of(texture.type), texture.components, storage.name,
                      arch == 0 ? "" : fmt::format("-sm_{}", arch)),
          quick ? Tier::Quick : Tier::Nightly,
          [texture, rank = storage.rank] { return std::vector{fetch(texture, rank)}; }, fetch_every_code));
    }
  }
}

}  // namespace

void add_texture_cases(std::vector<Case>& cases) {
  for (const bool normalized : {false, true}) {
    for (const Type type : kTexelTypes) {
      if (normalized && (is_float(type) || size_of(type) == 4)) continue;
      for (const unsigned components : {1U, 2U, 4U}) {
        add_fetches(cases, {.name = "texel",
                            .type = type,
                            .components = components,
                            .route = Route::Texture,
                            .texture = {.normalized = normalized}});
      }
    }
  }
}

}  // namespace lockstep
