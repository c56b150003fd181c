#pragma once

#include <cstddef>
#include <string_view>

#include "base/error.hpp"

namespace lockstep {

// An Error in some line of a text, whose place in a file only the caller knows.
struct Misprint : Error {
  Misprint(std::size_t where, std::string_view cause) : Error("{}", cause), line(where) {}

  std::size_t line;  // counted from 0
};

}  // namespace lockstep
