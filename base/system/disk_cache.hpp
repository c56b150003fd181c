#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/files.hpp"

namespace lockstep {

// Files by key, which any number of processes may share. A failure to read or write one is a miss.
class DiskCache {
 public:
  // With no folder, it keeps nothing.
  explicit DiskCache(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] bool keeps_anything() const { return !folder_.empty(); }

  // Nothing, if the entry is missing or damaged.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, std::string_view contents) const;

  // Throws an Error that says why not.
  void require_writable() const;

  // Removes the entries longest unused until the rest fit. Touches no file that the cache did not make.
  void trim(std::uint64_t capacity) const;

 private:
  [[nodiscard]] fs::path path_of(std::string_view key) const;

  fs::path folder_;
};

}  // namespace lockstep
