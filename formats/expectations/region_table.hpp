#pragma once

#include "formats/expectations/region.hpp"
#include "formats/toml/toml_file.hpp"

namespace lockstep {

Region read_region(const TomlFile& file, const toml::table& table);

}  // namespace lockstep
