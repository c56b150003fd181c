#include "base/system/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "base/text.hpp"

// Every process of a run inherits a lock on a marker file, so the folder is in use for just as long as one
// lives.
namespace lockstep {
namespace {

constexpr const char* kMarker = "in-use";

// Above the descriptors that children are given, and those that a shell script may take.
constexpr int kLowestLock = 32;

// Machines may share a TMPDIR and not its locks.
std::string marker_text() { return fmt::format("Lockstep's scratch folder on {}\n", host_name()); }

// `how` is flock's.
void remove_if_unused(const fs::path& folder, int how) {
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid()) return;
  const int marker = open((folder / kMarker).c_str(), O_RDWR | O_CLOEXEC);
  const std::string ours = marker_text();
  std::string text(ours.size(), '\0');
  std::error_code ignored;
  if (pread(marker, text.data(), text.size(), 0) > 0 && text == ours && flock(marker, how) == 0)
    fs::remove_all(folder, ignored);
  close(marker);
}

void remove_abandoned_beside(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator other(folder.parent_path(), error), end; other != end; other.increment(error)) {
    if (other->path() != folder && glob_matches("lockstep-??????", other->path().filename().string()))
      remove_if_unused(*other, LOCK_EX | LOCK_NB);
  }
}

}  // namespace

ScratchFolder::ScratchFolder() : path_(fs::canonical(folder_.path())) {
  const int marker = open((path_ / kMarker).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (marker < 0) throw Error("cannot write in {}: {}", path_.string(), std::strerror(errno));
  // With no lock it stays unmarked, and only this process removes it.
  if (const std::string text = marker_text();
      flock(marker, LOCK_EX) == 0 && write(marker, text.data(), text.size()) > 0)
    janitor_.emplace(
        std::vector<std::string>{installation_root() / "bin/lockstep", std::string(kJanitorWord), path_});
  lock_ = fcntl(marker, F_DUPFD, kLowestLock);
  if (lock_ < 0) {
    lock_ = marker;
  } else {
    close(marker);
  }
  setenv("TMPDIR", path_.c_str(), 1);
  remove_abandoned_beside(path_);
}

ScratchFolder::~ScratchFolder() {
  if (earlier_tmpdir_.empty()) {
    unsetenv("TMPDIR");
  } else {
    setenv("TMPDIR", earlier_tmpdir_.c_str(), 1);
  }
  remove_abandoned_beside(path_);  // A killed run's processes may have been dying when this one began.
  // Before the janitor wakes: each would stop at a file that the other had removed.
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  close(lock_);
}

void remove_scratch_once_unused(const fs::path& folder) { remove_if_unused(folder, LOCK_EX); }

}  // namespace lockstep
