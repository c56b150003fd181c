#pragma once

#include "formats/cases/case_file.hpp"
#include "formats/toml/toml_file.hpp"

namespace lockstep {

// The `expr` and `inputs` of a case, from a table in any file. It can name no .npy file.
CaseFile read_case(const TomlFile& file, const toml::table& table);

}  // namespace lockstep
