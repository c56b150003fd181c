// NVRTC as a command. In a process of its own a compile can be killed when it hangs, and many can run at
// once.
//
//   lockstep-nvrtc LIBRARY                                     prints its version, then its architectures
//   lockstep-nvrtc LIBRARY ptx|cubin SOURCE OUTPUT [OPTION...]

#include <nvrtc.h>

#include <cstdio>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/system/shared_library.hpp"

#define NVRTC(...) check(LOCKSTEP_CALL(library, kMissing, __VA_ARGS__), #__VA_ARGS__)

namespace lockstep {
namespace {

constexpr int kMissing = -1;

void check(int code, std::string_view call) {
  call = call.substr(0, call.find(','));
  if (code == kMissing) throw Error("the library has no {}, so it is not NVRTC", call);
  if (code != NVRTC_SUCCESS) throw Error("{} failed with error {}", call, code);
}

void print_architectures(const SharedLibrary& library) {
  int count = 0;
  NVRTC(nvrtcGetNumSupportedArchs, &count);
  std::vector<int> architectures(static_cast<std::size_t>(count));
  NVRTC(nvrtcGetSupportedArchs, architectures.data());
  for (const int architecture : architectures) fmt::print("compute_{}\n", architecture);
}

void compile(const SharedLibrary& library, const std::vector<const char*>& words) {
  nvrtcProgram program = nullptr;
  const std::string source = read_file(words.at(3));
  NVRTC(nvrtcCreateProgram, &program, source.c_str(), "module.cu", 0, nullptr, nullptr);
  const int compiled = LOCKSTEP_CALL(library, kMissing, nvrtcCompileProgram, program,
                                     static_cast<int>(words.size() - 5), words.data() + 5);
  std::size_t size = 0;
  NVRTC(nvrtcGetProgramLogSize, program, &size);
  std::string log(size, '\0');
  NVRTC(nvrtcGetProgramLog, program, log.data());
  fmt::print("{}", log.c_str());
  check(compiled, "nvrtcCompileProgram");

  std::string image;
  if (std::string_view(words.at(2)) == "ptx") {
    NVRTC(nvrtcGetPTXSize, program, &size);
    image.resize(size);
    NVRTC(nvrtcGetPTX, program, image.data());
  } else {
    NVRTC(nvrtcGetCUBINSize, program, &size);
    image.resize(size);
    NVRTC(nvrtcGetCUBIN, program, image.data());
  }
  NVRTC(nvrtcDestroyProgram, &program);
  write_file(words.at(4), image);
}

void run(const std::vector<const char*>& words) {
  if (words.size() != 2 && words.size() < 5) throw Error("this program is run by lockstep, not by hand");
  const SharedLibrary library(words[1]);
  int major = 0;
  int minor = 0;
  NVRTC(nvrtcVersion, &major, &minor);
  if (words.size() == 2) {
    fmt::print("release {}.{}\n", major, minor);
    // One that is too old to list them is to be refused for its version.
    if (major > 11 || (major == 11 && minor >= 2)) print_architectures(library);
    return;
  }
  // NVRTC asks the loader for its builtins by name, and not every build of it knows to look beside itself.
  const fs::path builtins =
      fs::path(words[1]).replace_filename(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  if (fs::exists(builtins)) static_cast<void>(SharedLibrary(builtins));
  compile(library, words);
}

}  // namespace
}  // namespace lockstep

int main(int count, char** words) {
  try {
    lockstep::run({words, words + count});
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::puts(error.what()));
    return 1;
  }
}
