#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backends/backend.hpp"
#include "program/trial.hpp"

// Launches in which every value is a u32.
namespace lockstep {

using Words = std::vector<std::uint32_t>;

inline constexpr std::byte kPoison{0xa5};
inline constexpr std::uint32_t kPoisonWord = 0xa5a5a5a5;

inline Buffer buffer_of(const Words& words) {
  const auto bytes = std::as_bytes(std::span(words));
  return {bytes.size(), {bytes.begin(), bytes.end()}, kPoison};
}

// With a dense buffer for each output, unless that is an input which is written.
inline Launch launch_of(const Program& program, const std::vector<Words>& buffers,
                        const std::vector<TensorView>& views) {
  Trial trial{.program = program, .input_views = views};
  trial.place_outputs();
  Launch launch{std::vector<Buffer>(trial.buffer_count()), views, Column(views.size()), trial.output_views};
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    const TensorView& view = launch.outputs[o];
    launch.buffers[view.buffer] = {view.count() * program.outputs[o].element_size(), {}, kPoison};
  }
  for (std::size_t b = 0; b < buffers.size(); ++b) launch.buffers[b] = buffer_of(buffers[b]);
  return launch;
}

inline Words words_in(Results& results, std::size_t number, std::uint64_t size) {
  Words words(size / 4);
  if (!words.empty()) results.read(number, 0, std::as_writable_bytes(std::span(words)));
  return words;
}

}  // namespace lockstep
