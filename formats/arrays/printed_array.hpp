#pragma once

#include <string_view>

#include "formats/arrays/typed_column.hpp"
#include "formats/toml/misprint.hpp"

namespace lockstep {

// Reads values as TOML, Python, NumPy, PyTorch, JAX, Julia, R, C or Haskell write or print them. Throws a
// Misprint for whatever could mean two things. `is_rounded` takes the place of what their digits suggest.
TypedColumn parse_printed_array(std::string_view text, std::optional<Type> wanted,
                                std::optional<bool> is_rounded = std::nullopt);

}  // namespace lockstep
