#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "program/tensor_view.hpp"
#include "program/texture_setup.hpp"
#include "program/type.hpp"

// What a backend gets at run time: the memory that a program reads and writes, and the views of it.
namespace lockstep {

using Bytes = std::vector<std::byte>;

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

// One in which an output lies has guards within it, and the caller reads it back. Any other is the backend's
// to guard and to watch.
struct Buffer {
  std::uint64_t size = 0;  // in bytes; 0 if no view names it
  Bytes bytes;             // what it holds at first; none, if it is all `poison`
  std::byte poison{};      // what an output's buffer holds wherever no input lies
  // If not 0, the array is too long to send. `bytes` has that many values, which repeat, and then the very
  // last.
  std::uint64_t period = 0;
};

// Of a run of output bytes; maps.cuh defines it.
using BlockDigest = std::array<std::uint64_t, 2>;

struct Launch {
  std::vector<Buffer> buffers;
  std::vector<TensorView> inputs;  // of an input that is not in memory, only the shape has a meaning
  std::vector<Bits> scalars;       // for each input: a scalar's value, or a generated input's first index
  std::vector<TensorView> outputs;
  TextureSetup texture;
  bool keeps_layout =
      false;  // whether its lengths and views are under test, so that a backend must keep them

  [[nodiscard]] const Buffer& buffer_of(const TensorView& view) const { return buffers.at(view.buffer); }
};

}  // namespace lockstep
