#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/cases/case_file.hpp"

namespace lockstep {

// The bytes of the .npy or .npz file that a case names. Throws an Error.
using NpyReader = std::function<std::string(const std::string& name)>;

// Where a case's text came from.
struct CaseSource {
  std::string file;
  NpyReader read_npy;
  std::vector<std::string> places;  // of text that nobody sees: what errors call each line
};

CaseFile parse_case(std::string_view text, const CaseSource& source);

CaseFile parse_case_words(const CaseWords& words, const NpyReader& read_npy);

std::string read_npy_file(const fs::path& path);

struct CaseFiles {
  std::string text;
  std::vector<std::pair<std::string, std::string>>
      arrays;  // each one's name, which starts with `stem`, and bytes

  [[nodiscard]] CaseFile read_back() const;
};

// What write_case_file writes.
CaseFiles case_files(const CaseFile& file, const std::string& stem);

}  // namespace lockstep
