#include "base/system/dependencies.hpp"

#include <link.h>

#include <algorithm>
#include <cctype>
#include <ctime>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <sstream>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

using enum Dependency::Kind;

constexpr std::uint64_t kLargestScript = 1U << 20U;

// No digest is ever this.
constexpr const char* kChangedInUse = "changed";

// A file may change again within one tick of its file system's clock, and keep its stamp.
bool is_too_fresh(const std::string& stamp) {
  return std::strtoll(stamp.c_str(), nullptr, 10) + 2 >= std::time(nullptr);
}

std::string digest_of_bytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string sum = file ? "" : stamp_of(path);  // A program may run that may not be read.
  std::vector<char> block(std::size_t{1} << 16U);
  while (file.read(block.data(), std::ssize(block)).gcount() > 0)
    sum = digest(sum.append(digest({block.data(), static_cast<std::size_t>(file.gcount())})));
  return sum;
}

// A compiler's files come to hundreds of megabytes, and each module names them.
std::string remembered_digest(const std::string& path, const std::string& stamp) {
  static std::mutex mutex;
  static std::map<std::string, std::string> by_stamp;
  if (is_too_fresh(stamp)) return digest_of_bytes(path);
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = by_stamp.try_emplace(stamp);
  if (is_new) entry->second = digest_of_bytes(path);
  return entry->second;
}

template <class Iterator>
std::set<std::string> paths_in(const fs::path& folder) {
  std::set<std::string> paths;
  std::error_code error;
  for (Iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    paths.insert(entry->path());
  return paths;
}

// Where links lead is part of it, since a program finds its other files from there.
std::string digest_of_path(const std::string& path, bool with_names) {
  const std::string stamp = stamp_of(path);
  if (stamp == kNoFile) return std::string(kNoFile);
  std::error_code ignored;
  std::string text = fs::canonical(path, ignored).string() + (access(path.c_str(), X_OK) == 0 ? "*" : " ");
  if (stamp != kNoRegularFile) return digest(text + remembered_digest(path, stamp));
  for (const std::string& name :
       with_names ? paths_in<fs::directory_iterator>(path) : std::set<std::string>())
    text += '\n' + name;
  return digest(text);
}

std::string digest_now(const Dependency& one) {
  if (one.kind == Program) return digest(find_program(one.name).string());
  if (one.kind == Variables) return digest(join(variables_like({one.name}), "\n"));
  if (one.kind != Tree) return digest_of_path(one.name, one.kind == Read);
  std::string all;
  for (const std::string& path : paths_in<fs::recursive_directory_iterator>(one.name))
    all += path + digest_of_path(path, false);
  return digest(all);
}

std::string stamp_now(const Dependency& one) {
  if (one.kind != Tree) return stamp_of(one.name);
  std::string all;
  for (const std::string& path : paths_in<fs::recursive_directory_iterator>(one.name))
    all += path + stamp_of(path);
  return 't' + digest(all);
}

// A tree counts as large.
std::uint64_t size_of(const Dependency& one) {
  if (one.kind == Tree) return UINT64_MAX;
  std::error_code none;
  const std::uint64_t size = fs::file_size(one.name, none);
  return none ? 0 : size;
}

Dependency with_digest(Dependency one, std::uint64_t largest) {
  if (one.stamp.empty() || one.stamp == kNoRegularFile) return {one.kind, one.name, "", digest_now(one)};
  const bool trusts_stamp = !is_too_fresh(one.stamp);
  if (!trusts_stamp || size_of(one) <= largest) one.digest = digest_now(one);
  if (stamp_now(one) != one.stamp) return {one.kind, one.name, "", kChangedInUse};
  if (!trusts_stamp) one.stamp.clear();
  return one;
}

// Python's own modules, and installed ones, name hundreds that decide nothing.
bool is_a_users_script(const Dependency& one) {
  if (one.stamp == kNoFile || one.stamp == kNoRegularFile || size_of(one) > kLargestScript) return false;
  if (one.name.ends_with(".py")) return !any_glob_matches({"*/lib*/python3*", "*-packages/*"}, one.name);
  std::string start(2, '\0');
  if (one.kind == Executed) std::ifstream(one.name).read(start.data(), 2);
  return start == "#!" || one.name.ends_with(".sh");
}

// The words that follow a dollar sign, and those in capitals that follow a quote.
std::set<std::string> variables_named_in(const std::string& script) {
  std::ostringstream whole;
  whole << std::ifstream(script).rdbuf();
  const std::string text = whole.str();
  std::set<std::string> names;
  for (std::size_t at = 0; (at = text.find_first_of("$'\"", at)) != std::string::npos;) {
    const bool is_quoted = text[at++] != '$';
    if (!is_quoted && text[at] == '{') ++at;
    const auto fits = [&](unsigned char c) { return c == '_' || std::isalnum(c) != 0; };
    const std::string word(
        text.begin() + static_cast<std::ptrdiff_t>(at),
        std::find_if_not(text.begin() + static_cast<std::ptrdiff_t>(at), text.end(), fits));
    const bool is_lower = std::ranges::any_of(word, [](unsigned char c) { return std::islower(c) != 0; });
    if (word.size() > 1 && !(is_quoted && is_lower)) names.insert(word);
  }
  return names;
}

Dependencies implied_by(const Dependency& one) {
  Dependencies more;
  if (one.kind != Read && one.kind != LookedUp && one.kind != Executed) return more;
  const std::string name = fs::path(one.name).filename();
  if (std::error_code ignored; one.kind == Executed && fs::equivalent(find_program(name), one.name, ignored))
    more.push_back({Program, name});
  if (!is_a_users_script(one)) return more;
  for (const std::string& variable : variables_named_in(one.name)) more.push_back(on_variables(variable));
  return more;
}

}  // namespace

fs::path trace_in(const fs::path& scratch) { return scratch / "trace"; }

Dependencies read_trace(const fs::path& trace, std::uint64_t& offset) {
  std::ifstream file(trace, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(offset))) return {{Unknown}};
  std::ostringstream rest;
  rest << file.rdbuf();
  const std::string text = rest.str();
  offset += text.rfind('\0') + 1;  // What follows is still being written.
  return decode_dependencies(text);
}

Dependencies read_trace(const fs::path& trace) {
  std::uint64_t start = 0;
  return read_trace(trace, start);
}

std::string encode(std::span<const Dependency> all) {
  std::string text;
  for (const Dependency& one : all) text += encode(one);
  return text;
}

Dependencies decode_dependencies(std::string_view text) {
  Dependencies all;
  std::vector<std::string> entries = split(text, '\0');
  entries.pop_back();
  for (const std::string& entry : entries) {
    const std::size_t first = entry.find(' ', 1);
    const std::size_t second = first == std::string::npos ? first : entry.find(' ', first + 1);
    all.push_back(second == std::string::npos
                      ? Dependency{Unknown}
                      : Dependency{static_cast<Dependency::Kind>(entry[0]), entry.substr(second + 1),
                                   entry.substr(1, first - 1), entry.substr(first + 1, second - first - 1)});
  }
  return all;
}

bool has_any(const Dependencies& all, Dependency::Kind kind) {
  return std::ranges::count(all, kind, &Dependency::kind) != 0;
}

bool is_of_scratch(const Dependency& one, const fs::path& scratch) {
  const std::string path = one.name + '/';
  const std::string folder = scratch / "";
  return !one.name.empty() && (path.starts_with(folder) || folder.starts_with(path));
}

Dependency on_file(const fs::path& path) { return {Read, path, stamp_of(path)}; }

Dependency on_tree(const fs::path& folder) { return {Tree, folder, stamp_now({Tree, folder})}; }

Dependency on_variables(const std::string& glob) { return {Variables, glob}; }

Dependencies on_loaded_libraries() {
  Dependencies all;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* into) {
        if (std::string_view(object->dlpi_name).find('/') != std::string_view::npos)
          static_cast<Dependencies*>(into)->push_back(on_file(object->dlpi_name));
        return 0;
      },
      &all);
  return all;
}

Dependencies with_digests(const Dependencies& traced, std::uint64_t largest) {
  std::error_code ignored;
  // Shells look at the current folder whatever they run.
  const std::set<std::string> here{".", environment("PWD"), fs::current_path(ignored)};
  std::set<std::string> written;
  for (const Dependency& one : traced) {
    if (one.kind == Written) written.insert(one.name);
  }
  std::map<std::string, Dependency> distinct;
  for (Dependency one : traced) {
    const bool is_a_mark = one.kind == Written || one.kind == Privileged || one.kind == Unknown;
    if (is_a_mark || written.contains(one.name) || (one.kind == LookedUp && here.contains(one.name)))
      continue;
    if (one.digest.empty()) {
      for (const Dependency& more : implied_by(one)) distinct.emplace(encode(more), more);
      if (one.kind == Executed || (one.kind == LookedUp && one.stamp != kNoRegularFile)) one.kind = Read;
    }
    distinct.emplace(encode(one), one);
  }
  Dependencies all;
  if (has_any(traced, Unknown)) all.push_back({Unknown});
  for (const auto& [text, one] : distinct)
    all.push_back(one.digest.empty() ? with_digest(one, largest) : one);
  return all;
}

bool still_holds(const Dependency& one) {
  if (!one.stamp.empty() && stamp_now(one) == one.stamp) return true;
  return !one.digest.empty() && digest_now(one) == one.digest;
}

std::vector<std::string> variables_like(const std::vector<std::string>& globs) {
  // The PATH counts by the programs that it gives.
  static const std::vector<std::string> left_out{
      "PATH",       "PWD",     "OLDPWD",      "SHLVL",        "TMPDIR",       "HOSTNAME",
      "LOCKSTEP_*", "SLURM_*", "*_CACHE_DIR", "*_CACHE_HOME", "*_CACHE_PATH", "CUDA_VISIBLE_DEVICES"};
  std::vector<std::string> found;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = std::string_view(*entry).substr(0, std::string_view(*entry).find('='));
    if (any_glob_matches(globs, name) && !any_glob_matches(left_out, name)) found.emplace_back(*entry);
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace lockstep
