#include "harness/plan/catalogue.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "images/picture_file.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kLargestDialect = 1U << 20U;

fs::path fixtures() { return installation_root() / "share/lockstep/fixtures"; }

std::vector<std::string> case_files() {
  const fs::path folder = fixtures() / "regressions";
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    std::string name = entry->path().filename();
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    // Editors and archivers leave hidden files with the same ending.
    if (name.ends_with(".toml") && !name.starts_with('.')) files.push_back(entry->path());
  }
  if (error) throw Error("cannot read {}: {}", folder.string(), error.message());
  std::ranges::sort(files);
  return files;
}

template <class Thing>
std::vector<Named<Thing>> load_each(const std::vector<std::string>& files, Thing (*load)(const fs::path&)) {
  std::vector<Named<Thing>> things;
  std::map<std::string, std::string> taken;
  for (const std::string& file : files) {
    const auto [entry, is_new] = taken.emplace(plain_name(fs::path(file).stem()), file);
    if (!is_new) {
      throw Error("{} and {} would both be named '{}' in case ids; rename one", entry->second, file,
                  entry->first);
    }
    things.push_back({entry->first, load(file)});
  }
  return things;
}

CaseFile read_case_file(const fs::path& path) {
  return parse_case_file(read_file(path, kLargestCaseFile), path);
}

}  // namespace

Catalogue::Catalogue(const std::vector<std::string>& pictures)
    : materials_{load_each(case_files(), read_case_file), load_each(pictures, read_picture)},
      cases_(all_cases(materials_)) {}

Dialect load_dialect(const std::string& file) {
  const std::string path = file.empty() ? (fixtures() / "dialects/cuda.toml").string() : file;
  return parse_dialect(read_file(path, kLargestDialect), path);
}

}  // namespace lockstep
