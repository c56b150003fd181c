#include "abi/libclang.hpp"

#include <optional>
#include <vector>

#include "base/files.hpp"

namespace lockstep::abi::clang {
namespace {

constexpr int kNewest = 30;
constexpr int kOldest = 14;

// Debian's and Ubuntu's names, then those of LLVM's own builds, Fedora and conda.
std::vector<std::string> usual_names() {
  std::vector<std::string> names;
  for (int major = kNewest; major >= kOldest; --major) {
    names.push_back(fmt::format("libclang-{}.so.{}", major, major));
    names.push_back(fmt::format("libclang-{}.so.1", major));
    names.push_back(fmt::format("libclang.so.{}.1", major));
    names.push_back(fmt::format("libclang.so.{}", major));
  }
  names.insert(names.end(), {"libclang.so", "libclang.so.13"});
  if (const std::string conda = environment("CONDA_PREFIX"); !conda.empty())
    names.push_back(conda + "/lib/libclang.so.13");
  return names;
}

Library load() {
  if (const std::string named = environment("LOCKSTEP_LIBCLANG"); !named.empty()) {
    try {
      return Library(named);
    } catch (const Error& error) {
      throw Error("LOCKSTEP_LIBCLANG names no libclang: {}", error.what());
    }
  }
  for (const std::string& name : usual_names()) {
    try {
      return Library(name);
    } catch (const Error&) {
      continue;
    }
  }
  throw Error(
      "found no libclang, which reads the CUDA headers; install it (libclang1-19 on Debian and Ubuntu), or "
      "set LOCKSTEP_LIBCLANG to its file");
}

}  // namespace

Library::Address Library::address_of(const char* name) const {
  auto* address = library_.find<void()>(name);
  if (address == nullptr) throw Error("{} has no {}", path_, name);
  return address;
}

std::string Library::text(CXString string) const {
  const char* letters = c_string(string);
  std::string copy = letters == nullptr ? "" : letters;
  dispose_string(string);
  return copy;
}

const Library& library() {
  static const Library loaded = [] {
    Library made = load();
    // Its signal handlers would take the crashes of kernels that run on the CPU.
    made.recover_from_crashes(0);
    return made;
  }();
  return loaded;
}

}  // namespace lockstep::abi::clang
