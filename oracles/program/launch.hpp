#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "oracles/program/type.hpp"

// What a backend gets at run time: a shape, and the memory that a program reads and writes.
namespace lockstep {

using Bytes = std::vector<std::byte>;

// Extents, outermost first. Elements are numbered with the last extent varying fastest.
using Shape = std::vector<std::uint64_t>;

std::uint64_t element_count(const Shape& shape);

// Where the elements of a shape lie in a buffer, counted in elements.
struct View {
  std::uint64_t offset = 0;
  std::vector<std::int64_t> strides;  // one for each extent

  // The place of element number `element`.
  [[nodiscard]] std::uint64_t place(const Shape& shape, std::uint64_t element) const;
};

View dense_view(const Shape& shape);

// An array's buffer and view, a scalar's bytes, or a generated input's first index in 8 bytes. Literals and
// indices have an empty one.
struct Argument {
  Bytes bytes;
  View view;
};

// An output's buffer. The backend fills all of it with `poison` before the program runs.
struct Destination {
  std::uint64_t size = 0;
  View view;
  std::byte poison{};
};

// Of a run of output bytes; maps.cuh defines it.
using BlockDigest = std::array<std::uint64_t, 2>;

struct Launch {
  Shape shape;
  std::vector<Argument> arguments;        // one for each input
  std::vector<Destination> destinations;  // one for each output
};

}  // namespace lockstep
