#include "harness/run/plan/catalogue.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "images/picture_file.hpp"
#include "images/rearrange.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

// Each worker reads it again, which a pipe does not allow.
void require_plain_file(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_fifo(path, ignored) || fs::is_character_file(path, ignored)) {
    throw Error("{} is a pipe or a device; save it to a file first", path.string());
  }
}

fs::path fixtures() { return installation_root() / "share/lockstep/fixtures"; }

template <class Thing>
std::vector<Named<Thing>> load_each(const std::vector<std::string>& files, const auto& load) {
  std::vector<Named<Thing>> things;
  std::map<std::string, std::string> taken;
  for (const std::string& file : files) {
    require_plain_file(file);
    const std::string name = name_in_ids(file);
    const auto [entry, is_new] = taken.emplace(replace_all(name, "-", "_"), file);  // as GoogleTest spells it
    if (!is_new)
      throw Error("{} and {} would both be named '{}' in case ids; rename one", entry->second, file,
                  entry->first);
    things.push_back({name, load(file)});
  }
  return things;
}

// All cases together take some 20 s for each million pixels.
Picture picture_to_test(const fs::path& file, std::vector<std::string>& remarks) {
  Picture whole = read_picture(file);
  if (whole.pixels.size() <= kMostWholePixels) return whole;
  Picture excerpt = excerpt_of(whole);
  remarks.push_back(
      fmt::format("{} has {} pixels, so its cases take {}: evenly spaced rows, and each other colour once",
                  file.filename().string(), whole.pixels.size(), excerpt.pixels.size()));
  return excerpt;
}

}  // namespace

std::vector<std::string> shipped_case_files() {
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

Catalogue::Catalogue(const std::vector<std::string>& pictures, const std::vector<std::string>& files)
    : materials_{load_each<CaseFile>(files.empty() ? shipped_case_files() : files, load_case_file),
                 load_each<Picture>(pictures,
                                    [&](const fs::path& file) { return picture_to_test(file, remarks_); })},
      cases_(all_cases(materials_)) {}

std::string shipped_file(const std::string& folder, const std::string& name) {
  if (name.ends_with(".toml")) return fs::absolute(name);
  const fs::path file = fixtures() / folder / (name + ".toml");
  if (std::error_code ignored; name == plain_name(name) && fs::exists(file, ignored)) return file;
  throw Error("'{}' is none of the shipped {}, and a file's name must end in .toml", name, folder);
}

bool is_shipped(const fs::path& expectations) {
  std::error_code ignored;
  return fs::equivalent(expectations.parent_path(), fixtures() / "expectations", ignored);
}

std::string chosen_file(const std::string& folder, const std::string& name) {
  std::error_code ignored;
  return name != plain_name(name) || fs::is_regular_file(name, ignored) ? name : shipped_file(folder, name);
}

Dialect load_dialect(const std::string& file) {
  require_plain_file(file);
  return read_dialect(file, fixtures() / "dialects");
}

Expectations load_expectations(const std::string& file) {
  return file.empty() ? Expectations{} : parse_expectations(read_file(file, kLargestExpectations), file);
}

std::string name_in_ids(const fs::path& file) {
  const std::string stem = file.stem();
  // Names in other scripts would all be underscores.
  const bool ascii = std::ranges::all_of(stem, [](unsigned char c) { return c < 128; });
  return ascii ? plain_name(stem) : fmt::format("{}_{}", plain_name(stem), digest(stem).substr(0, 6));
}

}  // namespace lockstep
