#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "base/system/process.hpp"

namespace lockstep {

// The first argument of a process that is to call `remove_scratch_once_unused`.
inline constexpr std::string_view kJanitorWord = "--janitor";

// A run's temporary folder, which is TMPDIR while it lasts. It goes even if the run is killed outright: a
// janitor process removes it then, and if that is killed too, the next run on this machine does.
class ScratchFolder {
 public:
  // No other thread may be running. Throws an Error.
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  std::string earlier_tmpdir_ = environment("TMPDIR");
  std::optional<Process> janitor_;  // It must outlast the folder.
  TemporaryFolder folder_;
  fs::path path_;
  int lock_ = -1;
};

// Waits until no process of the folder's run is left.
void remove_scratch_once_unused(const fs::path& folder);

}  // namespace lockstep
