#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "program/tensor_view.hpp"

namespace lockstep {

// In the order of CUDA's own numbers.
enum class Address : std::uint8_t { Wrap, Clamp, Mirror, Border };

std::string name_of(Address mode);

// How the texture unit reads a texture.
struct Sampler {
  std::array<Address, 3> address{Address::Clamp, Address::Clamp, Address::Clamp};  // for x, y and z
  bool filters = false;
  bool filters_levels = false;
  bool normalized_coordinates = false;
  bool srgb = false;
  std::array<float, 4> border{};

  bool operator==(const Sampler&) const = default;
};

// What a program's textures get at run time besides their texels. A sampled texture's shape has its layers
// first.
struct TextureSetup {
  unsigned levels = 1;  // of a mipmap, whose values follow each other; its view is that of the first
  Sampler sampler;
  // In units of the card's alignments: before a texture's memory, and after each of its rows.
  std::uint64_t offset = 0;
  std::uint64_t row_padding = 0;
  bool is_misaligned = false;  // those two count texels instead

  bool operator==(const TextureSetup&) const = default;
};

Shape shape_of_level(Shape shape, unsigned level);

// The number of a level's first element. For the level after the last, it is the count of all.
std::uint64_t start_of_level(const Shape& shape, unsigned level);

}  // namespace lockstep
