#pragma once

#include <cstdint>

#include "program/operation.hpp"

// A user's dialect, or record of what a backend lacks, can speak only of what there was. So each release that
// adds operations or cases is a new edition of the catalogue, and such a file names the one that it knows.
namespace lockstep {

inline constexpr std::uint64_t kFirstEdition = 1;
inline constexpr std::uint64_t kLatestEdition = 2;

// The one that added the operation for that type.
std::uint64_t edition_of(const Operation& operation, Type type);

}  // namespace lockstep
