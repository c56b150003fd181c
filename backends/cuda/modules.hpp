#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/bindings/device.hpp"
#include "backends/cuda/compile/compiler.hpp"

namespace lockstep::cuda {

// How a module is made. Only kernels with the same recipe share one.
struct Recipe {
  Compiler compiler;
  std::string prelude;
  bool has_slow_kernels = false;  // so that its modules are small
};

// One program's kernels on their way from text to the device.
struct BuiltKernel {
  std::string name;
  std::string text;
  const Recipe* recipe = nullptr;           // none for PTX, which is a whole module
  std::map<std::string, Handle> functions;  // the names to find, and then their handles

  std::optional<NoResult> failure;
  Handle module = 0;
};

// Batches kernels into modules, compiles these in parallel and loads them.
class ModuleBuilder {
 public:
  // With no device, modules are only compiled.
  ModuleBuilder(CompileContext compile_context, Device* device, unsigned jobs);

  // Leaves each kernel loaded or with its failure. A module that fails is split until only the guilty do.
  // Throws an Error if not even a module with no kernels can be built and loaded; the kernels not yet built
  // are then left as skipped.
  void build(std::span<BuiltKernel* const> kernels, const Progress& progress);

  // Unloads every module, after which none of their kernels may be used.
  void clear() { modules_.clear(); }

 private:
  using Batch = std::span<BuiltKernel* const>;

  // Returns those that fail. `advance` gets the number of kernels done at each step.
  std::vector<std::pair<Batch, NoResult>> build_each(std::vector<Batch> batches,
                                                     const std::function<void(std::size_t)>& advance);
  void compile_and_load(Batch batch);
  [[nodiscard]] Owned load(const std::string& image) const;
  void require_working(const Recipe& recipe) const;

  CompileContext compile_context_;
  Device* device_;
  unsigned jobs_;

  std::mutex mutex_;
  std::vector<Owned> modules_;
};

}  // namespace lockstep::cuda
