#include "reports/merge/out_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <set>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "reports/merge/find.hpp"

namespace lockstep::merge {
namespace {

constexpr std::size_t kBytesThatTell = 2000;

// How each file at the top of a site starts. The snapshot is replaced last, since it says which night this
// is.
struct Kind {
  const char* name;
  const char* start;
};
constexpr Kind kSnapshot{kSnapshotFile, "{\"schema\":1,\n\"ids\":[*"};
constexpr std::array kKinds{Kind{"index.html", "<!doctype html>*Content-Security-Policy*<title>Lockstep: *"},
                            Kind{"junit.xml", "<?xml *?>\n<testsuites name=\"lockstep\" tests=*"},
                            Kind{"summary.md", "## Lockstep: *\nCases: * missing. Values: *"}, kSnapshot};

// Lockstep writes no links.
bool is_plain_file(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(fs::symlink_status(file, ignored));
}

bool starts_as(const fs::path& file, std::string_view glob) {
  if (!is_plain_file(file)) return false;
  std::array<char, kBytesThatTell + 1> bytes{};
  std::ifstream(file).read(bytes.data(), kBytesThatTell);
  return glob_matches(glob, bytes.data());
}

// A script calls itself by its name, and a picture is named by its digest.
bool is_site_data(const fs::path& file) {
  const std::string stem = file.stem();
  if (file.extension() == ".js") return starts_as(file, fmt::format("loaded(\"{}\",*", stem));
  return file.extension() == ".png" && file.parent_path().filename() == "pictures" &&
         is_made_of(stem, kHexDigits) && is_plain_file(file) && digest(read_file(file)) == stem;
}

void require_absent(const fs::path& file) {
  if (std::error_code ignored; fs::exists(fs::symlink_status(file, ignored)))
    throw Error("{} was not written by `lockstep report`; move it away, or give another --out",
                file.string());
}

// From the site's folder.
std::set<fs::path> data_files_of(const fs::path& site) {
  std::set<fs::path> files;
  for (const fs::path& folder : {fs::path(kDataFolder), fs::path(kDataFolder) / "pictures"}) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(site / folder, absent)) {
      if (entry.path().has_extension()) files.insert(folder / entry.path().filename());
    }
  }
  return files;
}

bool make_folder(const fs::path& folder) {
  std::error_code error;
  const bool is_new = fs::create_directories(folder, error);
  if (error) throw Error("cannot make the folder {}: {}", folder.string(), error.message());
  return is_new;
}

void move_file(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (error) throw Error("cannot write {}: {}", to.string(), error.message());
}

}  // namespace

bool is_snapshot(const fs::path& file) { return starts_as(file, kSnapshot.start); }

void require_replaceable(const fs::path& out) {
  for (const auto& [name, start] : kKinds) {
    if (!starts_as(out / name, start)) require_absent(out / name);
  }
  if (std::error_code ignored; !fs::is_directory(out / kDataFolder, ignored))
    require_absent(out / kDataFolder);
}

HeldFolder::HeldFolder(const fs::path& folder) : descriptor_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
  // Some network file systems have no locks on folders. There the report goes on without one.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw Error("another command is writing to {}; try again when it has ended", folder.string());
  }
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, &blocked_before_);
}

HeldFolder::~HeldFolder() {
  close(descriptor_);
  pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
}

DraftSite::DraftSite(fs::path out) : out_(std::move(out)), has_made_out_(make_folder(out_)), held_(out_) {
  require_replaceable(out_);
  fs::remove_all(path());
  make_folder(path());
}

DraftSite::~DraftSite() {
  std::error_code ignored;
  fs::remove_all(path(), ignored);
  if (has_made_out_) rmdir(out_.c_str());  // only if nothing was published
}

void DraftSite::publish() const {
  std::set<fs::path> earlier = data_files_of(out_);
  std::erase_if(earlier, [&](const fs::path& file) { return !is_site_data(out_ / file); });
  const std::set<fs::path> files = data_files_of(path());
  for (const fs::path& file : files) {
    if (earlier.erase(file) == 0) require_absent(out_ / file);
    make_folder((out_ / file).parent_path());
  }
  for (const fs::path& file : files) move_file(path() / file, out_ / file);
  for (const Kind& kind : kKinds) move_file(path() / kind.name, out_ / kind.name);
  for (const fs::path& file : earlier) fs::remove(out_ / file);
}

}  // namespace lockstep::merge
