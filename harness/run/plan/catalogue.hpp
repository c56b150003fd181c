#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "engine/case.hpp"
#include "formats/expectations/expectations.hpp"
#include "oracles/expressions/dialect.hpp"
#include "suites/suites.hpp"

namespace lockstep {

// Every case, with the fixtures and pictures that they are made from.
class Catalogue {
 public:
  // Any `files` stand in for the shipped regressions. Throws an Error that names a file that cannot be used.
  explicit Catalogue(const std::vector<std::string>& pictures, const std::vector<std::string>& files = {});
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;
  ~Catalogue() = default;

  [[nodiscard]] const std::vector<Case>& cases() const { return cases_; }
  // One for each picture that is tested by an excerpt.
  [[nodiscard]] const std::vector<std::string>& remarks() const { return remarks_; }

 private:
  std::vector<std::string> remarks_;
  CaseSources materials_;
  std::vector<Case> cases_;
};

// The file that `name` stands for: itself if it ends in .toml, or else one in that folder of the fixtures.
std::string shipped_file(const std::string& folder, const std::string& name);

// The same for what a user gave, where a file of any name comes first.
std::string chosen_file(const std::string& folder, const std::string& name);

// Whether that file came with Lockstep.
bool is_shipped(const fs::path& expectations);

std::vector<std::string> shipped_case_files();

Dialect load_dialect(const std::string& file);

// None if `file` is empty.
Expectations load_expectations(const std::string& file);

// What a picture or a case file is called in ids.
std::string name_in_ids(const fs::path& file);

}  // namespace lockstep
