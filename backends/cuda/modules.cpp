#include "backends/cuda/modules.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

struct ModuleSizes {
  std::size_t smallest;
  std::size_t largest;
  std::size_t cut_one_in;
  std::size_t cost;  // of a kernel, in ordinary ones
};

// Large enough to spread the cost of starting a compiler, and small enough to keep many cores busy.
constexpr ModuleSizes kOrdinary{32, 128, 40, 1};
constexpr ModuleSizes kSlow{12, 18, 4, 30};

// Each round of splitting may wait out a hung compiler, so there should be few.
constexpr std::size_t kParts = 6;

using Batch = std::span<BuiltKernel* const>;

const ModuleSizes& sizes_for(const BuiltKernel& kernel) {
  return kernel.recipe != nullptr && kernel.recipe->has_slow_kernels ? kSlow : kOrdinary;
}

// Modules end at kernels picked by their own hash, not by position. So a run of fewer cases, or the rest of a
// run after a crash, soon falls into the same modules as the whole run did and finds them in the cache.
std::vector<Batch> into_modules(Batch kernels) {
  std::vector<Batch> modules;
  while (!kernels.empty()) {
    std::size_t size = 1;
    const ModuleSizes& sizes = sizes_for(*kernels[0]);
    while (size < std::min(kernels.size(), sizes.largest) && kernels[0]->recipe != nullptr &&
           kernels[size]->recipe == kernels[0]->recipe &&
           (size < sizes.smallest || hash64(kernels[size]->name) % sizes.cut_one_in != 0)) {
      ++size;
    }
    modules.push_back(kernels.first(size));
    kernels = kernels.subspan(size);
  }
  return modules;
}

void split_into(Batch batch, std::vector<Batch>& parts) {
  const std::size_t size = (batch.size() + kParts - 1) / kParts;
  for (std::size_t at = 0; at < batch.size(); at += size) {
    parts.push_back(batch.subspan(at, std::min(size, batch.size() - at)));
  }
}

}  // namespace

ModuleBuilder::ModuleBuilder(CompileContext compile_context, Device* device, unsigned jobs)
    : compile_context_(std::move(compile_context)), device_(device), jobs_(jobs) {}

void ModuleBuilder::build(std::span<BuiltKernel* const> kernels, const Progress& progress) {
  std::map<const Recipe*, std::vector<BuiltKernel*>> by_recipe;
  for (BuiltKernel* kernel : kernels) by_recipe[kernel->recipe].push_back(kernel);
  std::vector<BuiltKernel*> sorted;
  for (const auto& [recipe, group] : by_recipe) sorted.insert(sorted.end(), group.begin(), group.end());
  // If an exception cuts this short, a kernel that was never reached must not pass for one that compiled.
  for (BuiltKernel* kernel : kernels) {
    kernel->failure =
        NoResult(NoResult::Kind::Skipped, "an earlier error stopped its module from being built");
  }
  std::size_t done = 0;
  const auto advance = [&](std::size_t more) { progress(done += more, kernels.size()); };
  for (std::vector<Batch> round = into_modules(sorted); !round.empty();) {
    const std::vector<std::pair<Batch, NoResult>> failed = build_each(std::exchange(round, {}), advance);
    // Asked each time, since a disk can fill or a toolkit be removed in the middle of a run.
    std::set<const Recipe*> asked{nullptr};
    for (const auto& [batch, failure] : failed) {
      if (asked.insert(batch[0]->recipe).second) require_working(*batch[0]->recipe);
      advance(0);
    }
    for (const auto& [batch, failure] : failed) {
      if (batch.size() > 1) {
        split_into(batch, round);
      } else {
        batch[0]->failure = failure;
        advance(1);
      }
    }
  }
}

std::vector<std::pair<Batch, NoResult>> ModuleBuilder::build_each(
    std::vector<Batch> batches, const std::function<void(std::size_t)>& advance) {
  // The largest go first, so that the cores finish together. PTX, which needs no compiler, comes last.
  std::ranges::sort(batches, std::greater<>(), [](Batch batch) {
    return batch[0]->recipe == nullptr ? 0 : batch.size() * sizes_for(*batch[0]).cost;
  });
  const auto ptx = std::ranges::find(batches, nullptr, [](Batch batch) { return batch[0]->recipe; });
  std::vector<std::pair<Batch, NoResult>> failed;
  const auto attempt = [&](Batch batch) {
    try {
      compile_and_load(batch);
      for (BuiltKernel* kernel : batch) kernel->failure.reset();
      const std::scoped_lock lock(mutex_);
      advance(batch.size());
    } catch (const NoResult& failure) {
      if (failure.kind == NoResult::Kind::Spoiled) throw;
      const std::scoped_lock lock(mutex_);
      failed.emplace_back(batch, failure);
      advance(0);
    }
  };
  // The driver compiles PTX on one thread whichever ask, so one works through it while the rest run
  // compilers.
  parallel_for(static_cast<std::size_t>(ptx - batches.begin()) + 1, jobs_, [&](std::size_t i) {
    if (i == 0) std::for_each(ptx, batches.end(), attempt);
    if (i != 0) attempt(batches[i - 1]);
  });
  return failed;
}

void ModuleBuilder::compile_and_load(Batch batch) {
  const Recipe* recipe = batch[0]->recipe;
  std::string source = recipe == nullptr ? "" : recipe->prelude;
  for (const BuiltKernel* kernel : batch) source += kernel->text;
  const std::string image = recipe == nullptr ? source : compile(recipe->compiler, source, compile_context_);
  if (device_ == nullptr) return;

  Owned module = load(image);
  for (BuiltKernel* kernel : batch) {
    kernel->module = module.get();
    for (auto& [name, function] : kernel->functions)
      device_->check(device_->binding().find_kernel(module.get(), name, function), "finding the kernel");
  }
  const std::scoped_lock lock(mutex_);
  modules_.push_back(std::move(module));
}

Owned ModuleBuilder::load(const std::string& image) const {
  device_->enter();
  Handle handle = 0;
  std::string log;
  try {
    device_->check(device_->binding().load_module(image, handle, log), "loading the module");
  } catch (const NoResult& failure) {
    throw NoResult(failure.kind, fmt::format("{}\n{}", failure.what(), first_lines(log, 6)));
  }
  return {device_->binding(), &Binding::unload_module, handle};
}

// Tools that cannot build and load even a module with no kernels are a broken installation, not thousands of
// findings.
void ModuleBuilder::require_working(const Recipe& recipe) const {
  try {
    // Never from the cache, which may be from before they broke.
    const std::string image = compile(recipe.compiler, recipe.prelude,
                                      {DiskCache({}), compile_context_.scratch, compile_context_.limit});
    if (device_ != nullptr) static_cast<void>(load(image));
  } catch (const NoResult& failure) {
    throw Error("cannot compile and load even an empty module: {}", failure.what());
  }
}

}  // namespace lockstep::cuda
