#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "oracles/expressions/evaluate.hpp"
#include "suites/channels/format.hpp"

namespace lockstep {

// How a kernel gets at the channels.
enum class Method : std::uint8_t {
  Masks,   // shifts and masks on a word
  Lanes,   // each channel is loaded as an integer of its own
  Floats,  // either of those, with planes of f32 from 0 to 1
};

// One way to split packed pixels into planes and to join them again.
struct Pipeline {
  const PixelFormat* format;
  Method method;
  Route route;

  [[nodiscard]] std::string id(std::string_view source) const;

  // A program with one output for each field, and one that takes those as its inputs.
  [[nodiscard]] Program split() const;
  [[nodiscard]] Program join() const;

  // Whether pixels lie in memory as lanes or as words.
  [[nodiscard]] bool in_lanes() const { return method != Method::Masks && format->has_lanes(); }

  [[nodiscard]] Column pack(std::span<const Pixel> pixels) const;

  // The code that a field has in packed pixel number `i`, and the code nearest to a plane's value.
  [[nodiscard]] Bits packed_code(const Column& packed, std::uint64_t i, std::size_t field) const;
  [[nodiscard]] Bits plane_code(Bits value, std::size_t field) const;
};

// Every combination that CUDA has a type for.
std::vector<Pipeline> pipelines();

}  // namespace lockstep
