#pragma once

#include <span>
#include <string>
#include <vector>

#include "backends/cuda/source/writer.hpp"

// What the kernels that read or write textures and surfaces have in common.
namespace lockstep::cuda {

// The vector type in which a texture or a surface gives that many of an input's channels. Throws NoResult.
std::string texel_type(const Input& input, unsigned components);

// As in tex2DLayered.
std::string geometry_of(const Input& table);

// Computes them, and gives the arguments that follow the object in a call.
std::vector<std::string> coordinate_arguments(Writer& out, const Input& table,
                                              std::span<const Expr> coordinates);

}  // namespace lockstep::cuda
