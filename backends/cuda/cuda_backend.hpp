#pragma once

#include <memory>
#include <optional>
#include <string>

#include "backends/backend.hpp"
#include "backends/cuda/compile/compiler.hpp"
#include "backends/cuda/source/lowered.hpp"

namespace lockstep::cuda {

class Binding;

// Kernel source x compiler x binding, with every path and version settled.
struct Target {
  std::string backend;  // host, nvrtc, nvcc or clang
  std::string fault;
  std::string math;     // "ftz", "fast_math", or empty for the compiler's defaults
  std::string headers;  // the toolkit's, for the floats of 8 and 16 bits; empty if there are none

  HostCompiler host;  // for host

  // For the others. A target that only compiles has no card and no binding.
  Choice choice;
  std::optional<Card> card;
  std::string binding;  // driver, runtime, or the name of an adapter's
  std::string libcuda;
  std::string libcudart;
};

// What a target compiles for one program, with its planted fault. PTX has only its text.
struct KernelSource {
  std::string text;
  std::string prelude;
  Compiler compiler;
  LoweredProgram lowered;
};

// Its first kernel gets that name. Throws NoResult.
KernelSource source_of(const Target& target, const Program& program, std::string_view name);

// For a source that needs nothing before it.
Compiler compiler_for(const Target& target, bool checked = true);

// `foreign` takes the place of a built-in binding, and sees no card but the target's.
std::unique_ptr<Backend> make_backend(const Target& target, const CompileContext& compile_context,
                                      unsigned jobs, std::unique_ptr<Binding> foreign);
std::unique_ptr<Backend> make_backend(const Target& target, const CompileContext& compile_context,
                                      unsigned jobs);

}  // namespace lockstep::cuda
