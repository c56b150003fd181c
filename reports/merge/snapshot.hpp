#pragma once

#include <array>
#include <functional>
#include <string>

#include "reports/merge/find.hpp"
#include "reports/merge/night.hpp"

// A night in a small file, so that the folder of its site can be the next night's baseline.
namespace lockstep::merge {

// Of a night that has been examined, so with all that it has lost. `earlier` is a baseline to keep, or null.
std::string snapshot_of(const Night& night, const Names& names, const Night* earlier);

// These nights have no runs. Each throws an Error that names the file.
Night read_snapshot(const fs::path& file, Names& names);
Night read_snapshot_head(const fs::path& file, Names& names);  // with no targets or gaps
std::optional<Night> read_earlier_night(const fs::path& file, Names& names);

// The parts that the site's data has too.

// The fields of a JSON object.
std::string facts_json(const Target& target);

// One flat JSON array with five numbers for each stretch of consecutive ids that `values` gives the same for:
// its first id, its length, and those values.
using Values = std::array<std::size_t, 3>;
std::string stretches_json(const Target& target, const std::function<Values(const Entry&)>& values);

}  // namespace lockstep::merge
