#pragma once

#include <dlfcn.h>

#include <string>

#include "base/error.hpp"

namespace lockstep {

// A library loaded for the rest of the process's life: CUDA's start threads, and do not survive unloading.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Error("cannot load {}", dlerror());
  }

  // Calls a function that returns an error code, or returns `missing` if the library has no such symbol.
  template <class Function, class... Args>
  int call(const char* symbol, int missing, Args... args) const {
    auto* function = find<Function>(symbol);
    return function == nullptr ? missing : static_cast<int>(function(args...));
  }

  template <class Function>
  Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(dlsym(handle_, symbol));
  }

 private:
  void* handle_;
};

}  // namespace lockstep

// Takes a function's symbol and type from one declaration. CUDA's headers rename many with macros
// (cuMemAlloc is cuMemAlloc_v2), and the name is quoted only after that.
#define LOCKSTEP_QUOTE(name) #name
#define LOCKSTEP_CALL(library, missing, function, ...) \
  (library).call<decltype(function)>(LOCKSTEP_QUOTE(function), missing __VA_OPT__(, ) __VA_ARGS__)
