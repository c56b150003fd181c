#pragma once

#include <string>
#include <string_view>

#include "oracles/expressions/dialect.hpp"

namespace lockstep {

// Throws an Error that starts with `file` and the line.
Dialect parse_dialect(std::string_view text, const std::string& file);

// The same, with the rules of the files that it extends. A bare name stands for a file in `shipped`.
Dialect read_dialect(const std::string& file, const std::string& shipped = "");

}  // namespace lockstep
