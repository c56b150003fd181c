#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/toml/toml_file.hpp"

// The keys by which dialects and expectation files name targets.
namespace lockstep {

// Empty if the key is left out. An empty list is refused.
inline std::vector<std::string> read_globs(const TomlFile& file, const toml::table& table,
                                           std::string_view key) {
  std::vector<std::string> words;
  if (!table.contains(key)) return words;
  const toml::array& array = file.array(*table.get(key), key);
  if (array.empty()) throw file.error(array, fmt::format("{} must not be empty", key));
  for (const toml::node& word : array) words.push_back(file.string(word, key));
  return words;
}

inline std::vector<std::string> read_versions(const TomlFile& file, const toml::table& table) {
  std::vector<std::string> versions = read_globs(file, table, "versions");
  for (const std::string& version : versions) {
    const bool is_floor = version.starts_with(">=") && version.size() > 2 &&
                          version.find_first_not_of("0123456789.", 2) == std::string::npos;
    if (!is_floor && version.find_first_of("<>=") != std::string::npos)
      throw file.error(*table.get("versions"),
                       fmt::format("'{}' is no floor such as >=3.6, and no glob", version));
  }
  return versions;
}

}  // namespace lockstep
