#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "oracles/judge/reported_case.hpp"

namespace lockstep {

inline constexpr std::uint64_t kLargestCaseFile = 1U << 20U;  // bytes
inline constexpr std::uint64_t kMostCaseFileElements = std::uint64_t{1} << 33U;

// Both throw an Error that starts with the file and the line. Any .npy or .npz files are looked for beside
// it.
CaseFile parse_case_file(std::string_view text, const std::string& file);
CaseFile load_case_file(const fs::path& path);

// A case as a command line gives it; see docs/case-files.md. The last three may be empty.
struct CaseWords {
  std::string expr;                 // div_floor(a, b)
  std::vector<std::string> inputs;  // a:i32=7,-7 and b:i32:literal=2
  std::string observed;
  std::string at;
  std::string rounded;
};

// Its title is the expression. Throws an Error that starts with the word at fault.
CaseFile parse_case_words(const CaseWords& words);

// Writes a file that load_case_file reads back bit for bit, with long columns as .npy files beside it, and
// returns the paths, its own first. Only the numbers of buffers may change. If the trial is ill formed or
// beyond the reader's limits, it throws an Error that tells why, and writes nothing.
std::vector<fs::path> write_case_file(const fs::path& path, const CaseFile& file);

}  // namespace lockstep
