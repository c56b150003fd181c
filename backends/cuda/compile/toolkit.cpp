#include "backends/cuda/compile/toolkit.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <set>
#include <system_error>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

// For a compiler to say what it is, even from a slow network disk.
constexpr Seconds kPatience{60};

std::vector<fs::path> entries_like(const fs::path& folder, std::string_view pattern) {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (glob_matches(pattern, entry->path().filename().string())) found.push_back(entry->path());
  }
  std::ranges::sort(found);
  return found;
}

// Resolves links, and drops what is missing or repeated.
std::vector<fs::path> distinct(const std::vector<fs::path>& paths) {
  std::vector<fs::path> kept;
  for (const fs::path& path : paths) {
    std::error_code missing;
    const fs::path real = fs::canonical(path, missing);
    if (!missing && std::ranges::find(kept, real) == kept.end()) kept.push_back(real);
  }
  return kept;
}

std::vector<fs::path> libraries_in(const std::vector<fs::path>& folders, std::string_view pattern) {
  std::vector<fs::path> found;
  for (const fs::path& folder : folders) {
    for (const char* below : {".", "lib64", "lib", "targets/x86_64-linux/lib", "lib/x86_64-linux-gnu"}) {
      std::ranges::copy(entries_like(folder / below, pattern), std::back_inserter(found));
    }
  }
  return distinct(found);
}

std::string ask(const std::vector<std::string>& command, const fs::path& about) {
  const CommandResult result = run_command(command, kPatience);
  if (result.ok()) return result.output;
  std::string cause = split(first_lines(result.output, 1), '\n').front();
  if (cause.empty()) cause = result.timed_out ? "it did not answer" : "it " + result.exit.describe();
  throw Error("cannot use {}: {}", about.string(), cause);
}

// The number at the start of `text`, which is moved past it and one character more.
int take_number(std::string_view& text) {
  int number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(std::min(text.size(), static_cast<std::size_t>(end - text.data()) + 1));
  return number;
}

Version take_version(std::string_view& text) {
  const int major = take_number(text);
  return (1000 * major) + (10 * take_number(text));
}

bool skip_past(std::string_view& text, std::string_view word) {
  const std::size_t at = text.find(word);
  if (at != std::string_view::npos) text.remove_prefix(at + word.size());
  return at != std::string_view::npos;
}

// Reads "release 13.0" and then lines of "compute_75".
InstalledCompiler read_description(const fs::path& path, std::string_view text) {
  InstalledCompiler compiler{.path = path};
  if (skip_past(text, "release ")) compiler.version = take_version(text);
  std::set<int> architectures;
  while (skip_past(text, "compute_")) architectures.insert(take_number(text));
  if (compiler.version == 0 || architectures.empty()) {
    throw Error("cannot use {}: it does not give its version and architectures", path.string());
  }
  compiler.architectures.assign(architectures.begin(), architectures.end());
  return compiler;
}

// One that the user named must work. One that was merely lying about is passed over if another does.
std::vector<InstalledCompiler> describe_all(const std::vector<fs::path>& paths, bool named,
                                            const std::function<std::string(const fs::path&)>& description) {
  std::vector<InstalledCompiler> compilers;
  for (const fs::path& path : paths) {
    try {
      compilers.push_back(read_description(path, description(path)));
    } catch (const Error&) {
      if (named || (compilers.empty() && path == paths.back())) throw;
    }
  }
  return compilers;
}

[[noreturn]] void not_found(std::string_view what, const std::string& toolkit) {
  if (!toolkit.empty()) throw Error("the toolkit {} has no {}", toolkit, what);
  throw Error("found no {}; install a CUDA toolkit, or say where one is with --toolkit DIR", what);
}

}  // namespace

std::vector<fs::path> toolkit_folders(const std::string& toolkit) {
  if (!toolkit.empty()) return {toolkit};
  std::vector<fs::path> folders{environment("CUDA_HOME"), environment("CUDA_PATH")};
  for (const std::string& folder : split(environment("PATH"), ':')) {
    for (const fs::path& nvcc : distinct({fs::path(folder) / "nvcc"})) {
      folders.push_back(nvcc.parent_path().parent_path());
    }
  }
  folders.emplace_back(environment("CONDA_PREFIX"));
  std::ranges::copy(entries_like("/usr/local", "cuda*"), std::back_inserter(folders));
  folders.insert(folders.end(), {"/opt/cuda", LOCKSTEP_TOOLKIT});
  return distinct(folders);
}

fs::path nvrtc_helper() { return installation_root() / "libexec" / "lockstep" / "lockstep-nvrtc"; }

std::vector<InstalledCompiler> find_nvrtc(const std::vector<std::string>& paths, const std::string& toolkit) {
  constexpr std::string_view kPattern = "libnvrtc.so*";
  std::vector<fs::path> libraries;
  for (const std::string& path : paths) {
    std::error_code ignored;
    const std::vector<fs::path> found =
        fs::is_directory(path, ignored) ? libraries_in({path}, kPattern) : distinct({path});
    if (found.empty()) throw Error("there is no NVRTC library at {}", path);
    libraries.insert(libraries.end(), found.begin(), found.end());
  }
  if (paths.empty()) libraries = libraries_in(toolkit_folders(toolkit), kPattern);
  if (libraries.empty()) not_found("NVRTC", toolkit);
  return describe_all(distinct(libraries), !paths.empty(),
                      [](const fs::path& library) { return ask({nvrtc_helper(), library}, library); });
}

std::vector<InstalledCompiler> find_nvcc(const std::string& toolkit) {
  std::vector<fs::path> programs = toolkit_folders(toolkit);
  for (fs::path& program : programs) program /= "bin/nvcc";
  programs = distinct(programs);
  if (programs.empty()) not_found("nvcc", toolkit);
  return describe_all(programs, !toolkit.empty(), [](const fs::path& nvcc) {
    return ask({nvcc, "--version"}, nvcc) + ask({nvcc, "--list-gpu-arch"}, nvcc);
  });
}

std::string find_runtime(const std::string& toolkit, Version driver) {
  const std::vector<fs::path> libraries = libraries_in(toolkit_folders(toolkit), "libcudart.so.*");
  if (libraries.empty()) not_found("CUDA runtime library", toolkit);
  fs::path newest;
  Version newest_version = -1;
  for (const fs::path& library : libraries) {
    const std::string file = library.filename();
    std::string_view rest = file;
    const Version version = skip_past(rest, ".so.") ? take_version(rest) : 0;
    if (version / 1000 > driver / 1000 || version <= newest_version) continue;
    newest = library;
    newest_version = version;
  }
  if (!newest.empty()) return newest;
  throw Error("{} is too new for this driver, which needs the runtime of CUDA {} or older",
              libraries.front().string(), driver / 1000);
}

std::string headers_beside(const InstalledCompiler& compiler) {
  const fs::path root = fs::path(compiler.path).parent_path().parent_path();
  // A toolkit; conda's; NVIDIA's wheels for CUDA 12; Debian's.
  for (const char* place :
       {"include", "targets/x86_64-linux/include", "../cuda_runtime/include", "../include"}) {
    std::error_code ignored;
    if (fs::exists(root / place / "cuda_fp8.h", ignored)) return (root / place).lexically_normal();
  }
  return "";
}

std::string find_headers(const std::string& toolkit) {
  for (const fs::path& folder : toolkit_folders(toolkit)) {
    if (std::string headers = headers_beside({folder / "bin/nvcc"}); !headers.empty()) return headers;
  }
  return "";
}

HostCompiler find_host_compiler() {
  std::vector<std::string> words = split(environment("CXX"), ' ');
  std::erase(words, "");
  if (words.empty()) words = {"c++"};
  const std::string command = join(words, " ");
  words.emplace_back("--version");
  try {
    return {command, split(ask(words, command), '\n').front()};
  } catch (const Error& error) {
    throw Error("the host backend needs a C++ compiler, from CXX or as c++: {}", error.what());
  }
}

}  // namespace lockstep::cuda
