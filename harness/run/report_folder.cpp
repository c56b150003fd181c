#include "harness/run/report_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "engine/check/check.hpp"
#include "engine/check/pictures.hpp"
#include "images/formats.hpp"
#include "images/picture_file.hpp"
#include "reports/json.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kLargestFile = std::uint64_t{1} << 28U;

// It ends at the first zero, which is what a lost machine leaves in place of a file's last bytes.
std::string start_of(const fs::path& file) {
  std::string start(64, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.substr(0, start.find('\0'));
}

// Whether the file has nothing but some of the first bytes of `opening`, and then zeros.
bool ends_within(const fs::path& file, std::string_view opening) {
  const std::string bytes = read_file(file, kLargestFile);
  return opening.starts_with(std::string_view(bytes).substr(0, bytes.find_last_not_of('\0') + 1));
}

// No other program would make the very same bytes of those pixels, so an edited picture is not taken for
// ours.
bool is_our_picture(const fs::path& file) {
  try {
    if (!fs::is_regular_file(fs::symlink_status(file))) return false;
    const std::string bytes = read_file(file, kLargestFile);
    return encode_png(decode_png(bytes, kMostPixels)) == bytes;
  } catch (const std::runtime_error&) {
    return false;
  }
}

// Such as pictures/CASE/actual.png. A report is anyone's text, and may name a file anywhere.
bool is_among_the_pictures(const fs::path& path) {
  return path == path.lexically_normal() && std::distance(path.begin(), path.end()) == 3 &&
         *path.begin() == kPicturesFolder;
}

}  // namespace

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
    throw UsageError("another run is writing to {}; give this one another --out", folder_.string());
  }
}

ReportFolder::~ReportFolder() { close(descriptor_); }

// Ours may be damaged, so its start must do.
bool ReportFolder::is_foreign(const fs::path& file) const {
  const fs::file_status status = fs::symlink_status(file);
  if (!fs::is_regular_file(status)) return fs::exists(status);
  const std::string start = start_of(file);
  if (start.empty()) return !ends_within(file, "");
  if (file == journal()) return !is_made_of(start.substr(0, 16), kHexDigits) || start.find('\t') != 16;
  const std::string opening = fmt::format("{{\"schema\":{},\n \"target\":", kReportSchema);
  if (opening.starts_with(start)) return !ends_within(file, opening);
  return !glob_matches("{\"schema\":*,\n \"target\":*", start) && (file == draft() || !read());
}

void ReportFolder::require_room(const std::vector<std::string>& inputs) const {
  const fs::path pictures = fs::weakly_canonical(folder_) / kPicturesFolder;
  for (const std::string& input : inputs) {
    if (fs::weakly_canonical(input).string().starts_with((pictures / "").string()))
      throw UsageError("this run may replace {}; copy it elsewhere, or give another --out", input);
  }
  for (const fs::path& file : {report_in(folder_), draft(), journal()}) {
    if (is_foreign(file))
      throw Error("this run would replace {}, which Lockstep did not write; move it, or give another --out",
                  file.string());
  }
}

std::optional<Report> ReportFolder::read() const {
  try {
    if (!fs::is_regular_file(fs::symlink_status(report_in(folder_)))) return std::nullopt;
    return parse_report(read_file(report_in(folder_), kLargestFile), report_in(folder_));
  } catch (const Error&) {
    return std::nullopt;
  }
}

// As text, so that the fields of other releases stay.
void ReportFolder::mark_as_stopped(const std::string& why) const {
  constexpr std::string_view kKey = "\"stopped\":";
  if (!read() || is_foreign(draft())) return;
  std::string text = read_file(report_in(folder_));
  const std::size_t key = text.find(kKey);
  const std::size_t value =
      key == std::string::npos ? key : text.find_first_not_of(kBlanks, key + kKey.size());
  if (value == std::string::npos || text.compare(value, 4, "null") != 0) return;
  write(text.replace(value, 4,
                     nlohmann::json(why).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)));
}

// The pictures go first, since only the other two tell of them.
void ReportFolder::clear(const std::vector<CaseResult>& results) const {
  for (const CaseResult& result : results) {
    for (const fs::path picture : result.pictures) {
      if (!is_among_the_pictures(picture) || !is_our_picture(folder_ / picture)) continue;
      fs::remove(folder_ / picture);
      if (rmdir((folder_ / picture.parent_path()).c_str()) == 0) rmdir((folder_ / kPicturesFolder).c_str());
    }
  }
  for (const fs::path& file : {report_in(folder_), draft(), journal()}) {
    if (!is_foreign(file)) fs::remove(file);
  }
}

void ReportFolder::take_pictures(CaseResult& result, const fs::path& from) const {
  std::vector<std::string> taken;
  try {
    for (const fs::path picture : result.pictures) {
      if (!is_among_the_pictures(picture)) continue;
      const std::string bytes = read_file(from / picture);
      fs::path path = picture;
      const auto is_free = [&] {
        return !fs::exists(fs::symlink_status(folder_ / path)) ||
               (is_our_picture(folder_ / path) && read_file(folder_ / path) == bytes);
      };
      for (unsigned n = 2; !is_free(); ++n)
        path = fs::path(fmt::format("{}-{}", picture.parent_path().string(), n)) / picture.filename();
      write_file(folder_ / path, bytes);
      taken.push_back(path);
    }
  } catch (const std::runtime_error& error) {
    // The finding matters more than its pictures.
    result.message += fmt::format("{}{}", result.message.empty() ? "" : "\n", error.what());
  }
  result.pictures = std::move(taken);
}

// The draft has one name, since the folder is held. So kills leave one at most, and the next run takes it.
void ReportFolder::write(std::string_view report) const {
  const fs::path file = report_in(folder_);
  const fs::path draft = this->draft();
  const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  int cause = descriptor < 0 ? errno : write_all(descriptor, report);
  if (cause == 0 && fdatasync(descriptor) != 0 && errno != EINVAL) cause = errno;
  if (close(descriptor) != 0 && cause == 0) cause = errno;
  if (cause == 0 && rename(draft.c_str(), file.c_str()) != 0) cause = errno;
  if (cause == 0) return;
  unlink(draft.c_str());
  throw Error("cannot write {}: {}", file.string(), std::strerror(cause));
}

int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

}  // namespace lockstep
