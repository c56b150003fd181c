#include "base/system/traced_cache.hpp"

#include <algorithm>

#include "base/digest.hpp"

// An entry is the digest of its list, a line feed, and its contents.
namespace lockstep {
namespace {

std::string key_of_list(const std::string& name) { return "dependencies\n" + name; }

// For entries whose dependencies are not known, so that a new worker need not make them again.
DiskCache cache_for_this_run(const fs::path& scratch) { return DiskCache(scratch / "untraced"); }

}  // namespace

std::optional<std::string> TracedCache::find(const DiskCache& cache, const fs::path& scratch,
                                             const std::string& key) {
  if (const std::optional<std::string> entry = cache.find(key)) {
    const std::string name = entry->substr(0, entry->find('\n'));
    const std::scoped_lock lock(mutex_);
    const auto [holds, is_new] = holds_.try_emplace(name);
    if (const std::optional<std::string> list = is_new ? cache.find(key_of_list(name)) : std::nullopt) {
      holds->second = std::ranges::all_of(decode_dependencies(*list), still_holds);
      if (holds->second) append_to_trace(trace_in(scratch).c_str(), *list);
    }
    if (holds->second) return entry->substr(name.size() + 1);
  }
  std::optional<std::string> untraced =
      cache.keeps_anything() ? cache_for_this_run(scratch).find(key) : std::nullopt;
  if (untraced) append_to_trace(trace_in(scratch).c_str(), encode({Dependency::Kind::Unknown}));
  return untraced;
}

void TracedCache::store(const DiskCache& cache, const fs::path& scratch, const std::string& key,
                        std::string_view contents, const Dependencies& dependencies) {
  const std::string list = encode(dependencies);
  const std::string name = digest(list);
  if (const std::scoped_lock lock(mutex_); !holds_[name]) {
    append_to_trace(trace_in(scratch).c_str(), list);
    holds_[name] = std::ranges::all_of(dependencies, still_holds);
    if (!holds_[name]) {
      if (cache.keeps_anything()) cache_for_this_run(scratch).store(key, contents);
      return;
    }
    cache.store(key_of_list(name), list);
  }
  cache.store(key, (name + '\n').append(contents));
}

}  // namespace lockstep
