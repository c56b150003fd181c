#pragma once

#include <cstdint>
#include <string>

#include "program/edition.hpp"

namespace lockstep {

// The edition that added the case.
std::uint64_t edition_of(const std::string& id);

}  // namespace lockstep
