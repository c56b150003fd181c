#include "reports/merge/find.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"

namespace lockstep::merge {
namespace {

bool is_named_as_target(const fs::path& folder) { return is_name_of_target(gap_at(folder, "").target); }

enum class Contents : std::uint8_t { Other, Report, Benchmarks };

// By how each starts. A file of benchmarks is known by its name too, so that an empty one is missed.
Contents contents_of(const fs::path& file) {
  std::error_code ignored;
  if (file.extension() != ".json" || !fs::is_regular_file(file, ignored)) return Contents::Other;
  std::array<char, 64> bytes{};
  std::ifstream(file).read(bytes.data(), bytes.size() - 1);
  std::string start = bytes.data();
  std::erase_if(start, [](char c) { return is_one_of(c, kBlanks); });
  if (glob_matches(R"({"schema":*,"target":{*)", start)) return Contents::Report;
  const bool is_so_named = file.filename().string().starts_with("bench");
  return is_so_named || start.starts_with(R"({"context":{)") ? Contents::Benchmarks : Contents::Other;
}

bool has_any(const std::vector<fs::path>& paths, std::string_view glob) {
  return std::ranges::any_of(
      paths, [&](const fs::path& path) { return glob_matches(glob, path.filename().string()); });
}

// Why the folder, which holds those paths, should have a report. Empty if it has one, or need not.
std::string lack_in(const fs::path& folder, const std::vector<fs::path>& paths, bool shows) {
  if (has_any(paths, "report.json")) return "";
  if (has_any(paths, "report.json.*")) return "the folder has no report.json, but a packed or renamed one";
  const bool needs_one = is_named_as_target(folder) && (!shows || has_any(paths, "journal"));
  return needs_one ? "the target's folder has no report" : "";
}

class Finder {
 public:
  explicit Finder(const std::vector<fs::path>& others) {
    for (const fs::path& other : others) others_.insert(real_path(other));
  }

  // Whether anything there is shown, be it only as a gap.
  bool walk(const fs::path& folder, bool is_in_replay = false) {
    const auto [visit, is_first] = visited_.try_emplace(real_path(folder), false);
    if (!is_first) return visit->second;
    std::error_code error;
    std::vector<fs::path> paths;
    for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
         at.increment(error))
      paths.push_back(at->path());
    std::ranges::sort(paths);
    // A target's pictures are in folders that are named after cases.
    if (is_named_as_target(folder) || has_any(paths, "report.json")) std::erase(paths, folder / "pictures");
    bool shows = false;
    for (const fs::path& path : paths) shows |= take(path, is_in_replay);
    const std::string lack =
        error ? "the folder cannot be read: " + error.message() : lack_in(folder, paths, shows);
    if (!lack.empty()) found.gaps.push_back(gap_at(folder, lack));
    return visit->second = shows || !lack.empty();
  }

  void add(std::vector<fs::path>& files, const fs::path& file) {
    if (files_.insert(real_path(file)).second) files.push_back(file);
  }

  Found found;

 private:
  bool take(const fs::path& path, bool is_in_replay) {
    const std::string name = path.filename();
    const Contents contents = name == "report.json" ? Contents::Report : contents_of(path);
    if (contents == Contents::Report || name == "expected.json") {
      add(contents == Contents::Report ? found.reports : found.expected_files, path);
      if (is_in_replay) found.replays.insert(path);
      return true;
    }
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (fs::is_directory(status))
      return !others_.contains(real_path(path)) && walk(path, is_in_replay || name == "replay");
    // It may be the link to a node's folder, whose disk is gone. Editors keep their locks as hidden links.
    if (error && !name.starts_with('.') &&
        fs::symlink_status(path, error).type() != fs::file_type::not_found) {
      found.gaps.push_back(gap_at(path, "it cannot be opened, or is a link that leads nowhere"));
      return true;
    }
    if (contents == Contents::Benchmarks) add(found.benchmarks, path);
    if (name == kLossesFile) add(found.losses, path);
    return false;
  }

  std::set<fs::path> others_;
  std::set<fs::path> files_;
  std::map<fs::path, bool> visited_;
};

}  // namespace

fs::path real_path(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : resolved;
}

bool is_name_of_target(const std::string& name) {
  return any_glob_matches({"host", "*-cpu", "*-GPU-*", "*-MIG-*", "*-compute_*-cubin*", "*-compute_*-ptx*"},
                          name);
}

Gap gap_at(const fs::path& folder, std::string why) {
  const fs::path name = (folder.has_filename() ? folder : folder.parent_path()).filename();
  Gap gap{folder, std::move(why), name};
  const std::string shard = replace_all(name.extension(), "of", "/");
  if (shard.find('/') != std::string::npos && is_made_of(shard.substr(1), "0123456789/")) {
    gap.target = name.stem();
    gap.shard = shard.substr(1);
  }
  gap.kind = "no sound report " + gap.shard;
  return gap;
}

Found find_files(const std::vector<fs::path>& roots, const std::vector<fs::path>& others) {
  Finder finder(others);
  Found& found = finder.found;
  for (const fs::path& root : roots) {
    std::error_code error;
    const fs::file_status status = fs::status(root, error);
    if (error) throw Error("cannot read {}: {}", root.string(), error.message());
    const std::size_t benchmarks = found.benchmarks.size();
    if (!fs::is_directory(status)) {
      finder.add(contents_of(root) == Contents::Benchmarks ? found.benchmarks : found.reports, root);
    } else if (!finder.walk(root) && found.benchmarks.size() == benchmarks) {
      found.gaps.push_back({root, "the folder holds no report"});
    }
  }
  return std::move(found);
}

}  // namespace lockstep::merge
