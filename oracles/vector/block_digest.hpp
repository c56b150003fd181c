#pragma once

#include <cstddef>
#include <span>

#include "program/launch.hpp"

namespace lockstep {

// The digest that a backend computes where its results are, of bytes that are here. They are whole words
// of 8.
BlockDigest block_digest(std::span<const std::byte> bytes);

}  // namespace lockstep
