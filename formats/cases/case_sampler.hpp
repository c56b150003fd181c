#pragma once

#include <string>
#include <vector>

#include "formats/toml/toml_file.hpp"
#include "program/texture_setup.hpp"

// A case's [sampler] table.
namespace lockstep {

// The default, if the case has no such table.
TextureSetup read_sampler(const TomlFile& file, const toml::table& root);

// `key = value` for each setting that is not the default.
std::vector<std::string> sampler_entries(const TextureSetup& setup);

}  // namespace lockstep
