#include "suites/texture/texels.hpp"

#include <fmt/core.h>

#include "base/digest.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {

std::vector<Geometry> array_geometries() {
  return {{"1d", TextureMemory::Array, {23}},
          {"2d", TextureMemory::Array, {7, 23}},
          {"3d", TextureMemory::Array, {5, 7, 11}},
          {"1d_layered", TextureMemory::Layered, {3, 23}},
          {"2d_layered", TextureMemory::Layered, {3, 7, 11}}};
}

std::string texel_name(const Input& table) {
  return fmt::format("{}x{}", name_of(table.type), table.components);
}

Program program_on(std::string_view operation, Input table, const Geometry& geometry,
                   const std::vector<Input>& others, unsigned channel) {
  table.texture.memory = geometry.memory;
  table.rank = static_cast<unsigned>(geometry.shape.size());
  Program program{.inputs = {table}};
  std::vector operands{program.read(0, channel)};
  for (const Input& other : others) {
    const std::size_t value = program.add(other).source;
    for (unsigned c = 0; c < other.components; ++c) operands.push_back(program.read(value, c));
  }
  program.add_output("out", program.apply(operation_named(operation), std::move(operands)).source);
  return program;
}

Column random_texels(const Input& table, std::uint64_t count, std::uint64_t stream) {
  Column values(count * table.components);
  for (std::uint64_t i = 0; i < values.size(); ++i) {
    const Bits bits = random_bits(stream, i);
    values[i] = is_float(table.type) ? round_to(table.type, (bits & 1U) != 0, (bits >> 40U) | (1U << 24U),
                                                static_cast<int>((bits >> 1U) % 7) - 27)
                                     : bits & mask_of(table.type);
  }
  return values;
}

}  // namespace lockstep
