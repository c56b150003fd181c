#pragma once

#include <string>
#include <vector>

#include "abi/findings.hpp"
#include "abi/headers.hpp"

namespace lockstep::abi {

struct Source {
  std::string file;  // its ending gives the language
  std::string text;
};

// Throws an Error if it cannot be read, is too large, or is not text.
Source read_source(const std::string& file);

// A binding, and what it says of itself.
struct Claim {
  std::vector<Source> sources;
  Lookup lookup;
  std::vector<std::string> targets;  // if there are none, a manifest's, or else `usual_targets`
  std::vector<std::string> features;
  std::vector<std::string> defines;
  std::vector<std::string> include_folders;
};

// Those that today's toolkits are made for.
std::vector<std::string> usual_targets();

// Each of these throws an Error for bad input, or if there is no libclang. `headers` is a folder with cuda.h.
AuditReport audit_binding(const Claim& claim, const fs::path& headers);
AuditReport compare_toolkits(const fs::path& older, const fs::path& newer,
                             const std::vector<std::string>& targets);

}  // namespace lockstep::abi
