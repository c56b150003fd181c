#pragma once

#include <string>
#include <vector>

#include "backends/cuda/bind/survey.hpp"
#include "backends/system/process.hpp"
#include "base/files.hpp"

// Finding compilers and libraries on this machine. Each function throws an Error if it finds nothing.
namespace lockstep::cuda {

struct InstalledCompiler {
  std::string path;
  Version version = 0;
  std::vector<int> architectures;  // oldest first
};

// `toolkit` if it is given. Otherwise those of CUDA_HOME, CUDA_PATH, PATH, CONDA_PREFIX, /usr/local/cuda*,
// /opt/cuda and the build, in that order.
std::vector<fs::path> toolkit_folders(const std::string& toolkit);

// `paths` are libraries, or folders that hold them. If there are none, the toolkits are searched.
std::vector<InstalledCompiler> find_nvrtc(const std::vector<std::string>& paths, const std::string& toolkit);
std::vector<InstalledCompiler> find_nvcc(const std::string& toolkit);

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
