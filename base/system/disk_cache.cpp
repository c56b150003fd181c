#include "base/system/disk_cache.hpp"

#include <algorithm>
#include <system_error>
#include <vector>

#include "base/digest.hpp"
#include "base/error.hpp"

namespace lockstep {
namespace {

constexpr std::string_view kSuffix = ".lockstep-cache";
constexpr std::size_t kDigestSize = 32;

// An entry starts with this, which ties its contents to its name.
std::string seal(const fs::path& path, std::string_view contents) {
  return digest(path.filename().string() + digest(contents));
}

// An entry, or the draft of one that a killed process left behind.
bool is_ours(std::string_view name) {
  if (name.find_first_not_of("0123456789abcdef") != kDigestSize) return false;
  name.remove_prefix(kDigestSize);
  return name == kSuffix || (name.starts_with(kSuffix) && name.ends_with(".tmp"));
}

}  // namespace

fs::path DiskCache::path_of(std::string_view key) const { return folder_ / digest(key).append(kSuffix); }

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = path_of(key);
  try {
    const std::string entry = read_file(path);
    std::string contents = entry.substr(std::min(entry.size(), kDigestSize));
    if (!entry.starts_with(seal(path, contents))) return std::nullopt;
    std::error_code ignored;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return contents;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void DiskCache::store(std::string_view key, std::string_view contents) const {
  if (folder_.empty()) return;
  const fs::path path = path_of(key);
  try {
    write_file(path, seal(path, contents).append(contents));
  } catch (const Error&) {
    return;  // A full disk: the entry is made again next time.
  }
}

void DiskCache::require_writable() const { write_file(path_of(""), ""); }

void DiskCache::trim(std::uint64_t capacity) const {
  struct Entry {
    fs::file_time_type used;
    std::uint64_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error), end; !error && file != end; file.increment(error)) {
    if (!is_ours(file->path().filename().string())) continue;
    std::error_code gone;
    Entry entry{file->last_write_time(gone), file->file_size(gone), file->path()};
    if (!gone) entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, std::greater<>(), &Entry::used);
  std::uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.size;
    if (total > capacity) fs::remove(entry.path, error);
  }
}

}  // namespace lockstep
