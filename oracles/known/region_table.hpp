#pragma once

#include "oracles/known/region.hpp"
#include "oracles/toml_file.hpp"

namespace lockstep {

Region read_region(const TomlFile& file, const toml::table& table);

}  // namespace lockstep
