#pragma once

#include <cstdint>

#include "engine/check/check.hpp"

namespace lockstep {

// One operation on generated inputs, at `count` indices from `first` on.
struct Sweep {
  Program program;
  std::uint64_t first = 0;  // a multiple of kTile
  std::uint64_t count = 0;  // a power of two, at least 2^16
};

// The same program on generated inputs. The first operand changes fastest.
Program with_generated(Program program, Map map);

// The kernel runs on every index. Results are judged in blocks, but for blocks whose bytes were judged
// before.
void expect_sweep(Check& check, const Sweep& sweep);

// The launch of a program whose inputs are all generated, for `count` indices from `first` on.
Launch generated_launch(const Program& program, std::uint64_t first, std::uint64_t count,
                        std::uint64_t guard_bytes, std::byte poison);

}  // namespace lockstep
