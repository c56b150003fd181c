#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "base/system/trace.hpp"

// What a kept result depended on, and whether that is still as it was.
namespace lockstep {

using Dependencies = std::vector<Dependency>;

// The trace that is kept in a scratch folder, if anyone has made one there.
fs::path trace_in(const fs::path& scratch);

// Reads on from byte `offset`, and moves that. A trace that is gone gives one Unknown.
Dependencies read_trace(const fs::path& trace, std::uint64_t& offset);
Dependencies read_trace(const fs::path& trace);

std::string encode(std::span<const Dependency> all);
Dependencies decode_dependencies(std::string_view text);

bool has_any(const Dependencies& all, Dependency::Kind kind);

// Whether it is in a scratch folder, or is a folder on the way there.
bool is_of_scratch(const Dependency& one, const fs::path& scratch);

// These are as things stand, and have no digest yet.
Dependency on_file(const fs::path& path);
Dependency on_tree(const fs::path& folder);
Dependency on_variables(const std::string& glob);
Dependencies on_loaded_libraries();

// Gives each its digest, but for files of over `largest` bytes, whose stamps must then do. It drops repeats
// and what was written, and adds the programs that the PATH chose and the variables that scripts name.
Dependencies with_digests(const Dependencies& traced, std::uint64_t largest = UINT64_MAX);

bool still_holds(const Dependency& one);

// NAME=VALUE for each variable that fits a glob, in order. Those that say only where a process runs, or where
// it keeps its files, are left out.
std::vector<std::string> variables_like(const std::vector<std::string>& globs);

}  // namespace lockstep
