#pragma once

#include <cstdint>
#include <optional>

#include "oracles/statements/meaning.hpp"

// What reads and writes of a surface share. Their coordinates count texels.
namespace lockstep {

// The texel that an element names. Nothing, for a place outside that is not clamped.
std::optional<std::uint64_t> texel_at(const Task& task, std::uint64_t element);

// Whether no access traps. If one may, the task is not safe.
bool require_no_trap(Task& task);

}  // namespace lockstep
