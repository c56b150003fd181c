#pragma once

#include "program/program.hpp"

namespace lockstep {

// What an unfiltered fetch returns, in the input's value type, for a texel stored as `stored`.
Bits fetch_texel(const Input& input, Bits stored);

}  // namespace lockstep
