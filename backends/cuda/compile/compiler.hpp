#pragma once

#include <string>
#include <vector>

#include "backends/cuda/compile/choice.hpp"
#include "backends/system/disk_cache.hpp"
#include "backends/system/process.hpp"

namespace lockstep::cuda {

// Every compiler is a command, so that each can be timed, killed and run many at a time in the same way.
struct Compiler {
  std::string name;
  std::vector<std::string> command;  // in which the words SOURCE and OUTPUT stand for files
  std::string identity;              // changes when the compiler does
};

Compiler nvrtc_compiler(const Choice& choice);
Compiler nvcc_compiler(const Choice& choice);
// With `checked`, undefined behaviour in a kernel traps.
Compiler host_compiler(const HostCompiler& host, bool checked = true);

// The same, able to include the toolkit's headers from `folder`.
Compiler with_headers(Compiler compiler, const fs::path& folder);

struct Workshop {
  DiskCache cache;
  fs::path scratch;
  Seconds limit;  // for one compiler run
};

// The module's image, from the cache if it is there. Throws NoResult with the compiler's log.
std::string compile(const Compiler& compiler, const std::string& source, const Workshop& workshop);

}  // namespace lockstep::cuda
