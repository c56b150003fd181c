#pragma once

#include "formats/cases/case_file.hpp"
#include "formats/toml/toml_file.hpp"

namespace lockstep {

// The keys that describe a trial, as opposed to what was seen of it.
std::vector<std::string> trial_keys();

// Reads those from a table in any file. It can name no .npy file.
CaseFile read_case(const TomlFile& file, const toml::table& table);

}  // namespace lockstep
