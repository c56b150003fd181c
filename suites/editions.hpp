#pragma once

#include <cstdint>
#include <string>

// A user's record of what a backend lacks can speak only of the cases that there were. So each release that
// adds cases is a new edition of the catalogue, and the record names the edition that it was written from.
namespace lockstep {

inline constexpr std::uint64_t kFirstEdition = 1;

std::uint64_t latest_edition();

// The one that added the case.
std::uint64_t edition_of(const std::string& id);

}  // namespace lockstep
