#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/cuda/bind/device.hpp"
#include "backends/cuda/compile/compiler.hpp"

namespace lockstep::cuda {

// One kernel on its way from text to the device.
struct BuiltKernel {
  std::string name;
  std::string text;
  bool is_ptx = false;

  std::optional<NoResult> failure;
  Handle module = 0;
  Handle function = 0;
};

// Batches kernels into modules, compiles these in parallel and loads them.
class ModuleBuilder {
 public:
  // With no device, modules are only compiled.
  ModuleBuilder(Compiler compiler, std::string prelude, Workshop workshop, Device* device, unsigned jobs);

  // Leaves each kernel loaded or with its failure. A module that fails is split until only the guilty do.
  // Throws an Error if the compiler can build nothing; the kernels not yet built are then left as skipped.
  void build(std::span<BuiltKernel* const> kernels, const Progress& progress);

 private:
  using Batch = std::span<BuiltKernel* const>;

  void compile_and_load(Batch batch);
  void require_working_compiler() const;

  Compiler compiler_;
  std::string prelude_;
  Workshop workshop_;
  Device* device_;
  unsigned jobs_;

  std::mutex mutex_;
  std::vector<Owned> modules_;
};

}  // namespace lockstep::cuda
