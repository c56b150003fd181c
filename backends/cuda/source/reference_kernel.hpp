#pragma once

#include "backends/cuda/source/lowering.hpp"

namespace lockstep::cuda {

// The PTX for a program that reads a texture reference. Throws NoResult unless it only copies the texels.
void write_reference_kernel(Lowering& lowering);

}  // namespace lockstep::cuda
