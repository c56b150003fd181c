#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "program/type.hpp"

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

  // One past the highest place.
  [[nodiscard]] std::uint64_t end(const Shape& shape) const;

  [[nodiscard]] bool is_dense(const Shape& shape) const;
};

View dense_view(const Shape& shape);

// What lies around an input, and between its elements.
inline constexpr std::byte kInputPadding{0x6b};

// A byte of an input, or of a guard beside it, that a launch has changed.
struct InputChange {
  std::size_t input = 0;
  std::optional<std::int64_t> offset;  // from the first element's first byte, if the backend can tell
  std::byte was{};
  bool is_in_guard = false;

  bool operator==(const InputChange&) const = default;
};

// An array's buffer and view, a scalar's bytes, or a generated input's first index in 8 bytes. Literals and
// indices have an empty one.
struct Argument {
  Bytes bytes;
  View view;
  // If not 0, the array is too long to send. It is that many values over and over, and then the one after
  // them.
  std::uint64_t period = 0;
};

// An output's buffer. The backend fills all of it with `poison` before the program runs.
struct Destination {
  std::uint64_t size = 0;
  View view;
  std::byte poison{};
};

// Of a run of output bytes; maps.cuh defines it.
using BlockDigest = std::array<std::uint64_t, 2>;

// In the order of CUDA's own numbers.
enum class Address : std::uint8_t { Wrap, Clamp, Mirror, Border };

// How the texture unit reads a table.
struct Sampler {
  std::array<Address, 3> address{Address::Clamp, Address::Clamp, Address::Clamp};  // for x, y and z
  bool filters = false;
  bool filters_levels = false;
  bool normalized_coordinates = false;
  bool srgb = false;
  std::array<float, 4> border{};
};

// What a program's one table has besides its values.
struct Table {
  Shape shape;          // layers come first
  unsigned levels = 1;  // of a mipmap, whose values follow each other
  Sampler sampler;
  // In units of the card's alignments: before a texture's memory, and after each of its rows.
  std::uint64_t offset = 0;
  std::uint64_t row_padding = 0;
  bool is_misaligned = false;  // those two count texels instead
  bool is_gathered = false;    // by `sample_corners`, for which its array needs a flag

  [[nodiscard]] Shape shape_of_level(unsigned level) const;
  // The number of a level's first element; for `levels`, the count of all.
  [[nodiscard]] std::uint64_t start_of_level(unsigned level) const;
};

struct Launch {
  Shape shape;
  std::vector<Argument> arguments;        // one for each input
  std::vector<Destination> destinations;  // one for each output
  Table table;
  bool is_exact = false;  // whether its lengths and views are under test, so that a backend must keep them
};

}  // namespace lockstep
