#pragma once

#include <set>
#include <vector>

#include "reports/merge/night.hpp"

namespace lockstep::merge {

// The site's own files, under --out.
inline constexpr const char* kDataFolder = "site-data";
inline constexpr const char* kSnapshotFile = "merged.json";

// The snapshot's copy, among the runs.
inline constexpr const char* kLossesFile = "lockstep-losses.json";

// What lies under some folders, at any depth and in a fixed order. A file that two paths lead to comes once.
struct Found {
  std::vector<fs::path> reports;
  std::set<fs::path> replays;  // those of the reports that are under a replay/
  std::vector<fs::path> benchmarks;
  std::vector<fs::path> losses;
  std::vector<fs::path> expected_files;  // expected.json
  std::vector<Gap> gaps;                 // folders that should hold a report
};

// A root may be a report too. Folders among `others` are not entered from above. Throws an Error if a root
// does not exist.
Found find_files(const std::vector<fs::path>& roots, const std::vector<fs::path>& others);

// With its links followed, as far as they lead.
fs::path real_path(const fs::path& path);

// docs/reports.md lists their forms.
bool is_name_of_target(const std::string& name);

// Of a target's folder, with the name and the shard that the folder's own name gives.
Gap gap_at(const fs::path& folder, std::string why);

}  // namespace lockstep::merge
