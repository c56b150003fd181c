#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace lockstep {

namespace fs = std::filesystem;

// The whole file. Throws an Error that names it if it cannot be read or is larger than `limit` bytes.
std::string read_file(const fs::path& path, std::uint64_t limit = UINT64_MAX);

// Makes missing folders, then replaces the file in one step: a reader sees the old contents or the new.
void write_file(const fs::path& path, std::string_view contents);

// A new folder, removed with its contents when this object goes.
class TemporaryFolder {
 public:
  TemporaryFolder();
  explicit TemporaryFolder(const fs::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// The folder above the running program's own, which holds bin/, libexec/ and share/.
fs::path installation_root();

// What a shell would run for this name or path, or empty.
fs::path find_program(const std::string& name);

std::string host_name();

// The variable's value, or empty.
std::string environment(const char* name);

}  // namespace lockstep
