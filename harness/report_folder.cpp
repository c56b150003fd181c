#include "harness/report_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "suites/support/check.hpp"

namespace lockstep {

ReportFolder::ReportFolder(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  fs::create_directories(folder_, error);
  if (error || access(folder_.c_str(), W_OK) != 0) {
    throw Error("cannot write in {}: {}", folder_.string(), error ? error.message() : std::strerror(errno));
  }
  // Some network file systems have no locks on folders. There the run goes on without one.
  descriptor_ = open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw Error("another run is writing to {}; give this one another --out", folder_.string());
  }
}

ReportFolder::~ReportFolder() { close(descriptor_); }

void ReportFolder::clear(const std::vector<std::string>& inputs) const {
  const fs::path pictures = fs::weakly_canonical(folder_) / kPicturesFolder;
  for (const std::string& input : inputs) {
    if (fs::weakly_canonical(input).string().starts_with((pictures / "").string())) {
      throw Error("this run would replace {}; copy it elsewhere, or give another --out", input);
    }
  }
  fs::remove(report_in(folder_));
  fs::remove_all(pictures);
}

}  // namespace lockstep
