#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/check/check.hpp"

// What the cases of sampling and of surfaces share.
namespace lockstep {

// A kind of texture or surface. Its extents are odd and unequal, so that a swapped axis or a wrong pitch
// shows.
struct Geometry {
  std::string_view name;
  TextureMemory memory;
  Shape shape;

  [[nodiscard]] bool is_layered() const { return memory == TextureMemory::Layered; }
  [[nodiscard]] std::size_t dimensions() const { return shape.size() - (is_layered() ? 1 : 0); }
  [[nodiscard]] std::uint64_t extent(std::size_t axis) const { return shape[shape.size() - 1 - axis]; }
};

// Of one, two and three dimensions, and layered.
std::vector<Geometry> array_geometries();

// "u8x4"
std::string texel_name(const Input& table);

// `operation` on a table of that geometry, with every component of the other inputs as its further operands.
// Only `sample_corners` takes one channel.
Program program_on(std::string_view operation, Input table, const Geometry& geometry,
                   const std::vector<Input>& others, unsigned channel = 0);

// Floats among them are finite and normal, from 1/8 to 16 in size.
Column random_texels(const Input& table, std::uint64_t count, std::uint64_t stream);

}  // namespace lockstep
