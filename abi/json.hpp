#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "abi/findings.hpp"
#include "abi/headers.hpp"
#include "abi/outline.hpp"

// docs/abi.md gives both formats. They share a source file, since the JSON library is slow to compile.
namespace lockstep::abi {

struct Manifest {
  std::vector<std::string> targets;  // empty if it does not say
  Outline outline;
};

// Throws an Error that names the file and the key.
Manifest parse_manifest(std::string_view text, const std::string& file);

// All that the headers declare but the obsolete symbols.
std::string manifest_of(const Headers& headers, const Target& target);

std::string to_json(const AuditReport& account);

}  // namespace lockstep::abi
