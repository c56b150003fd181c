#include "base/files.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <system_error>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

std::string last_error() { return std::generic_category().message(errno); }

fs::path system_temporary_folder() {
  const std::string folder = environment("TMPDIR");
  return folder.empty() ? "/tmp" : folder;
}

}  // namespace

std::string read_file(const fs::path& path, std::uint64_t limit) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw Error("cannot read {}: {}", path.string(), last_error());
  std::error_code unknown;  // A pipe has no size, and is measured as it is read.
  bool too_large = fs::file_size(path, unknown) > limit && !unknown;
  std::string contents;
  std::array<char, 65536> block{};
  while (!too_large && std::feof(file.get()) == 0) {
    contents.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw Error("cannot read {}: {}", path.string(), last_error());
    too_large = contents.size() > limit;
  }
  if (too_large) throw Error("{} is larger than the limit of {} bytes", path.string(), limit);
  return contents;
}

void write_file(const fs::path& path, std::string_view contents) {
  std::error_code error;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (error) throw Error("cannot make the folder {}: {}", path.parent_path().string(), error.message());

  // Process ids repeat between machines that share a folder, so the draft's name is random too.
  const std::string draft = fmt::format("{}.{}-{:x}.tmp", path.string(), getpid(), std::random_device()());
  std::FILE* file = std::fopen(draft.c_str(), "wbxe");
  if (file == nullptr) throw Error("cannot write {}: {}", path.string(), last_error());
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  if (std::fclose(file) != 0 || !written || std::rename(draft.c_str(), path.c_str()) != 0) {
    const std::string cause = last_error();
    fs::remove(draft, error);
    throw Error("cannot write {}: {}", path.string(), cause);
  }
}

TemporaryFolder::TemporaryFolder() : TemporaryFolder(system_temporary_folder()) {}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string name = fs::absolute(parent / "lockstep-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) {
    throw Error("cannot make a temporary folder in {}: {}", parent.string(), last_error());
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path installation_root() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

fs::path find_program(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string& folder : split(is_path ? "" : environment("PATH"), ':')) {
    std::error_code ignored;
    const fs::path file = fs::path(folder) / name;
    if (fs::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0) return file;
  }
  return {};
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace lockstep
