#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>
#include <string_view>

// A trace is a file that lists what some processes depended on. Any number of them may append to it. The
// tether writes these too, and links no library of ours.
namespace lockstep {

// Something outside Lockstep that may have decided a result.
struct Dependency {
  enum class Kind : char {
    Read = 'r',        // a file's bytes, or the names in a folder; or that there is no such path
    LookedUp = 's',    // the same, but for the names in a folder
    Executed = 'x',    // a file that is read, and that the PATH may have chosen
    Tree = 't',        // every file under a folder
    Program = 'p',     // which file the PATH gives for a name
    Variables = 'v',   // the environment variables whose names fit a glob
    Written = 'w',     // a path that the processes changed themselves, and so did not depend on
    Ended = 'e',       // the case of that name has ended, and depends on nothing that follows
    Privileged = '!',  // they tried what a traced process may not do: to trace another, or to gain rights
    Unknown = '?',     // they could not be traced
  };

  Kind kind = Kind::Unknown;
  std::string name;
  std::string stamp;   // quick to compare. If it is the same, so is the digest
  std::string digest;  // empty until one is made

  bool operator==(const Dependency&) const = default;
};

inline constexpr std::string_view kNoFile = "none";
inline constexpr std::string_view kNoRegularFile = "other";

// It has the inode's time of change, which `cp -p` and `touch` cannot put back.
inline std::string stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::string(kNoFile);
  if (!S_ISREG(status.st_mode)) return std::string(kNoRegularFile);
  using std::to_string;
  return to_string(status.st_ctim.tv_sec) + '.' + to_string(status.st_ctim.tv_nsec) + '.' +
         to_string(status.st_mtim.tv_sec) + '.' + to_string(status.st_size) + '.' + to_string(status.st_dev) +
         '.' + to_string(status.st_ino);
}

inline std::string encode(const Dependency& one) {
  return static_cast<char>(one.kind) + (one.stamp + ' ' + one.digest + ' ' + one.name + '\0');
}

// Does nothing if there is no such trace. One that cannot be written is removed, or it would pass for whole.
inline void append_to_trace(const char* trace, std::string_view encoded) {
  const int file = open(trace, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (write(file, encoded.data(), encoded.size()) != std::ssize(encoded)) unlink(trace);
  close(file);
}

}  // namespace lockstep
