#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/system/dependencies.hpp"
#include "base/system/disk_cache.hpp"

namespace lockstep {

// Entries that hold only while all that they depended on is unchanged. Many share one list of dependencies,
// which is checked once in the life of this object. Any thread may use it.
class TracedCache {
 public:
  // The dependencies of what is found or stored go on to the trace in `scratch`.
  std::optional<std::string> find(const DiskCache& cache, const fs::path& scratch, const std::string& key);
  void store(const DiskCache& cache, const fs::path& scratch, const std::string& key,
             std::string_view contents, const Dependencies& dependencies);

 private:
  std::mutex mutex_;
  std::map<std::string, bool> holds_;  // by a list's digest
};

}  // namespace lockstep
