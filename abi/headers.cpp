#include "abi/headers.hpp"

#include <algorithm>
#include <mutex>

#include "abi/c_source.hpp"
#include "abi/names.hpp"

namespace lockstep::abi {
namespace {

constexpr int kLastBreak = 4000;

// With the first macro the headers also declare the older symbols, and those for the per-thread stream. The
// second keeps their enums as users see them.
constexpr const char* kAllHeaders = R"(#define __CUDA_API_VERSION_INTERNAL
#define __CUDA_API_VERSION_INTERNAL_ODR
#include <GL/gl.h>
#include <cuda.h>
)";

std::string text_for(const fs::path& folder) {
  std::string text = kAllHeaders;
  const auto has = [&](const char* header) {
    std::error_code ignored;
    return fs::exists(folder / header, ignored);
  };
  const auto include = [&](std::initializer_list<const char*> headers) {
    for (const char* header : headers) text += has(header) ? fmt::format("#include <{}>\n", header) : "";
  };
  include({"cudaTypedefs.h", "cudaGL.h", "cudaGLTypedefs.h", "nvrtc.h"});
  // NVIDIA's packages part each of these from the headers that need it.
  if (has("cudaProfiler.h")) include({"cudaProfiler.h", "cudaProfilerTypedefs.h"});
  if (has("crt/host_defines.h"))
    include({"cuda_runtime_api.h", "library_types.h", "cuda_profiler_api.h", "cuda_gl_interop.h"});
  return text;
}

void add_entry_point(const NamedType& pointer, Headers& to) {
  if (!pointer.name.starts_with("PFN_") || !pointer.type.signature) return;
  const std::string symbol = function_named_in(pointer.name);
  if (symbol.empty() || version_of(symbol) == 1) return;
  // The two streams' functions are alike, but may date from different versions.
  if (on_legacy_stream(symbol) != symbol) return;
  to.entry_points[stem_of(symbol)].emplace(
      version_of(symbol), Function{pointer.name, pointer.place, symbol, {}, *pointer.type.signature});
}

Headers indexed(Declarations declared) {
  Headers made;
  for (const Function& function : declared.functions) {
    if (!is_function_name(function.symbol)) continue;
    made.symbols.emplace(function.symbol, function);
    made.apis.insert(api_of(function.symbol));
  }
  // The headers do not declare each of these a second time for the legacy stream.
  for (Function function : declared.functions) {
    function.name = function.symbol = on_legacy_stream(function.symbol);
    if (is_function_name(function.symbol)) made.symbols.emplace(function.symbol, function);
  }
  for (const NamedType& type : declared.types) {
    made.types.emplace(type.name, type);
    add_entry_point(type, made);
  }
  for (const Constant& constant : declared.constants) {
    if (constant.value && !constant.name.starts_with('_')) made.constants.emplace(constant.name, constant);
  }
  if (const Constant* version = find_in(made.constants, "CUDA_VERSION"))
    made.version = static_cast<int>(*version->value);
  made.declared = std::move(declared);
  return made;
}

}  // namespace

std::string Headers::meaning_of(const std::string& name) const {
  const std::string* renamed = find_in(declared.renames, name);
  return renamed != nullptr && symbols.contains(*renamed) ? *renamed : name;
}

std::vector<const Function*> Headers::versions_of(const std::string& stem) const {
  std::vector<const Function*> versions;
  const Function* usual = find_in(symbols, meaning_of(stem));
  const auto add = [&](const Function* one) {
    if (one != nullptr && one != usual && one->symbol == on_legacy_stream(one->symbol))
      versions.push_back(one);
  };
  add(find_in(symbols, stem));
  const std::string prefix = stem + '_';
  for (auto one = symbols.lower_bound(prefix); one != symbols.end() && one->first.starts_with(prefix); ++one)
    add(&one->second);
  if (usual != nullptr) versions.push_back(usual);
  std::ranges::reverse(versions);
  return versions;
}

bool Headers::is_obsolete(const std::string& symbol) const {
  const auto* versions = find_in(entry_points, symbol);
  return versions != nullptr && versions->size() > 1 && std::next(versions->begin())->first <= kLastBreak;
}

fs::path headers_in(const fs::path& toolkit) {
  for (const char* place : {"include", "targets/x86_64-linux/include", "."}) {
    std::error_code ignored;
    if (fs::exists(toolkit / place / "cuda.h", ignored))
      return (fs::absolute(toolkit) / place / "cuda.h").lexically_normal().parent_path();
  }
  return {};
}

const Headers& read_headers(const fs::path& folder, const Target& target) {
  static std::mutex mutex;
  static std::map<std::pair<fs::path, std::string_view>, Headers> known;
  const std::scoped_lock lock(mutex);
  if (const Headers* found = find_in(known, {folder, target.name})) return *found;
  Headers made = indexed(read_c({"cuda-headers.c", text_for(folder), folder}, target, Owner::Toolkit));
  if (made.version == 0) throw Error("{} does not define CUDA_VERSION", (folder / "cuda.h").string());
  return known[{folder, target.name}] = std::move(made);
}

const Headers& library_headers(const fs::path& folder, const Target& target) {
  return read_headers(folder, target_named(target.library));
}

}  // namespace lockstep::abi
