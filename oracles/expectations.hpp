#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// A fault that is known to be the backend's, and just how it shows. docs/expectations.md describes each
// field.
struct KnownFailure {
  std::string reason;
  std::vector<std::string> cases;  // globs, as are the next four; those are empty for all
  std::vector<std::string> backends;
  std::vector<std::string> versions;
  std::vector<std::string> archs;
  std::vector<std::string> math;
  std::vector<std::string> classes;
  std::map<std::string, std::uint64_t> mismatched;  // by variant
  std::map<std::string, std::uint64_t> at_most;     // likewise
};

// Throws an Error that starts with `file` and the line.
std::vector<KnownFailure> parse_expectations(std::string_view text, const std::string& file);

}  // namespace lockstep
