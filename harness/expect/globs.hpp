#pragma once

#include <set>
#include <string>

#include "formats/expectations/expectations.hpp"

// Short lists of globs for long lists of case ids.
namespace lockstep {

using Ids = std::set<std::string>;

// A few globs that match every id of `wanted` and none of `unwanted`. Any part of an id may become a
// wildcard.
Globs cover(const Ids& wanted, const Ids& unwanted);

// The same with wildcards only at the end, and never for an operation, so that no glob reaches far.
Globs cover_closely(const Ids& wanted, const Ids& unwanted);

}  // namespace lockstep
