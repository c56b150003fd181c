#pragma once

#include <string>
#include <vector>

#include "backends/bindings/survey.hpp"
#include "base/files.hpp"
#include "base/system/process.hpp"

// Finding compilers and libraries on this machine. Each function throws an Error if it finds nothing.
namespace lockstep::cuda {

// clang is no part of a toolkit, so it has a version of its own, and must be told which toolkit to use.
struct ClangSetup {
  std::string release;    // "19.1.7"
  std::string resources;  // the folder above its own headers
  std::string toolkit;
};

struct InstalledCompiler {
  std::string path;
  Version version = 0;             // CUDA's, which for clang is its toolkit's
  std::vector<int> architectures;  // oldest first
  ClangSetup clang;                // empty for the others
};

// `toolkit` if it is given. Otherwise those of CUDA_HOME, CUDA_PATH, PATH, CONDA_PREFIX, /usr/local/cuda*,
// /opt/cuda and the build, in that order.
std::vector<fs::path> toolkit_folders(const std::string& toolkit);

// `paths` are libraries, or folders that hold them. If there are none, the toolkits are searched.
std::vector<InstalledCompiler> find_nvrtc(const std::vector<std::string>& paths, const std::string& toolkit);
std::vector<InstalledCompiler> find_nvcc(const std::string& toolkit);

// One clang, paired with each toolkit. It is `program` if that is given, and otherwise the newest clang++ or
// clang++-N on the PATH that has the NVPTX target. With `ptx_only`, its architectures include those that the
// toolkit's ptxas lacks.
std::vector<InstalledCompiler> find_clang(const std::string& program, const std::string& toolkit,
                                          bool ptx_only);

// The newest that a driver of that version can serve: an old one cannot load a module from memory.
std::string find_runtime(const std::string& toolkit, Version driver);

// The folder of cuda_fp16.h and its kin that came with a compiler, or any toolkit's. Empty if there is none.
std::string headers_beside(const InstalledCompiler& compiler);
std::string find_headers(const std::string& toolkit);

struct HostCompiler {
  std::string command;  // CXX, which may be several words, or c++
  std::string version;
};

HostCompiler find_host_compiler();

fs::path nvrtc_helper();

}  // namespace lockstep::cuda
