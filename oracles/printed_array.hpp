#pragma once

#include <string_view>

#include "oracles/misprint.hpp"
#include "oracles/typed_column.hpp"

namespace lockstep {

// Reads values as TOML, Python, NumPy, PyTorch, JAX, C or Haskell write or print them, row after row. Throws
// a Misprint for whatever could mean two things.
TypedColumn parse_printed_array(std::string_view text, std::optional<Type> wanted);

}  // namespace lockstep
