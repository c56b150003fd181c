#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cuda/compile/choice.hpp"
#include "base/system/process.hpp"
#include "base/system/traced_cache.hpp"

namespace lockstep::cuda {

// Every compiler is a command, so that each can be timed, killed and run many at a time in the same way.
struct Compiler {
  std::string name;
  std::vector<std::string>
      command;           // in which the words SOURCE and OUTPUT stand for files, and FOLDER for theirs
  std::string identity;  // its version, for one that hands its work to another machine
  std::vector<std::string> empty_files;  // made in FOLDER before each run
};

// Globs for the environment variables from which compilers take options and folders.
const std::vector<std::string>& compiler_variables();

Compiler nvrtc_compiler(const Choice& choice);
Compiler nvcc_compiler(const Choice& choice);
Compiler clang_compiler(const Choice& choice);
// With `checked`, undefined behaviour in a kernel traps.
Compiler host_compiler(const HostCompiler& host, bool checked = true);

// The same, able to include the toolkit's headers from `folder`.
Compiler with_headers(Compiler compiler, const fs::path& folder);

// What asks a backend's compiler for "ftz" or "fast_math"; empty for neither. Throws an Error if it has no
// option that means the same as nvcc's.
std::string math_option(std::string_view backend, std::string_view math);

// An intrinsic of CUDA's that `kernel` calls and that this clang's headers do not have. Empty if there is
// none.
std::string intrinsic_lacking_in(const ClangSetup& clang, std::string_view kernel);

struct CompileContext {
  DiskCache cache;
  fs::path scratch;
  Seconds limit;  // for one compiler run
  std::shared_ptr<TracedCache> modules = std::make_shared<TracedCache>();
};

// The module's image, from the cache if every file that its compiler used or sought is as it was. Throws
// NoResult with the compiler's log.
std::string compile(const Compiler& compiler, const std::string& source,
                    const CompileContext& compile_context);

}  // namespace lockstep::cuda
