#pragma once

#include <cstdint>

#include "images/picture.hpp"

namespace lockstep {

// Every bit of every channel is random.
Picture noise_picture(std::uint32_t width, std::uint32_t height, std::uint64_t seed);

// Smooth, with each channel running another way so that a swap shows. Alpha stays above half.
Picture gradient_picture(std::uint32_t width, std::uint32_t height);

// Just tall enough for 2^bits pixels, in which the top `bits` bits (1 to 16) of every channel take every
// code, each channel in another order (one bit has only two). The rest of the last row starts over.
Picture ramp_picture(unsigned bits, std::uint32_t width);

// Three by three, opaque: yellow, magenta and cyan; the same at half strength; red, green and blue.
Picture primaries_picture();

}  // namespace lockstep
