#include "backends/cuda/modules.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

// Large enough to spread the cost of starting a compiler, and small enough to keep many cores busy.
constexpr std::size_t kSmallestModule = 32;
constexpr std::size_t kLargestModule = 128;
constexpr std::size_t kCutOneIn = 40;

// Each round of splitting may wait out a hung compiler, so there should be few.
constexpr std::size_t kParts = 6;

using Batch = std::span<BuiltKernel* const>;

// Modules end at kernels picked by their own hash, not by position. So a run of fewer cases, or the rest of a
// run after a crash, soon falls into the same modules as the whole run did and finds them in the cache.
std::vector<Batch> into_modules(Batch kernels) {
  std::vector<Batch> modules;
  while (!kernels.empty()) {
    std::size_t size = 1;
    while (size < std::min(kernels.size(), kLargestModule) && !kernels[0]->is_ptx && !kernels[size]->is_ptx &&
           (size < kSmallestModule || hash64(kernels[size]->name) % kCutOneIn != 0)) {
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

ModuleBuilder::ModuleBuilder(Compiler compiler, std::string prelude, Workshop workshop, Device* device,
                             unsigned jobs)
    : compiler_(std::move(compiler)),
      prelude_(std::move(prelude)),
      workshop_(std::move(workshop)),
      device_(device),
      jobs_(jobs) {}

void ModuleBuilder::build(std::span<BuiltKernel* const> kernels, const Progress& progress) {
  // PTX goes last, since each is a module of its own and would cut its neighbours' short.
  std::vector<BuiltKernel*> sorted;
  std::ranges::remove_copy_if(kernels, std::back_inserter(sorted), &BuiltKernel::is_ptx);
  std::ranges::copy_if(kernels, std::back_inserter(sorted), &BuiltKernel::is_ptx);
  // If an exception cuts this short, a kernel that was never reached must not pass for one that compiled.
  for (BuiltKernel* kernel : kernels) {
    kernel->failure =
        NoResult(NoResult::Kind::Skipped, "an earlier error stopped its module from being built");
  }
  std::size_t done = 0;
  for (std::vector<Batch> round = into_modules(sorted); !round.empty();) {
    // The largest go first, so that the cores finish together.
    std::ranges::sort(round, std::greater<>(), &Batch::size);
    std::vector<Batch> again;
    std::vector<std::pair<BuiltKernel*, NoResult>> guilty;
    parallel_for(round.size(), jobs_, [&](std::size_t i) {
      std::optional<NoResult> failure;
      try {
        compile_and_load(round[i]);
      } catch (const NoResult& caught) {
        if (caught.kind == NoResult::Kind::Spoiled) throw;
        failure = caught;
      }
      const std::scoped_lock lock(mutex_);
      if (!failure) {
        for (BuiltKernel* kernel : round[i]) kernel->failure.reset();
        done += round[i].size();
      } else if (round[i].size() > 1) {
        split_into(round[i], again);
      } else {
        guilty.emplace_back(round[i][0], *failure);
      }
      progress(done, kernels.size());
    });
    // Asked each time, since a disk can fill or a toolkit be removed in the middle of a run.
    if (!again.empty() || !guilty.empty()) require_working_compiler();
    for (const auto& [kernel, failure] : guilty) kernel->failure = failure;
    done += guilty.size();
    progress(done, kernels.size());
    round = std::move(again);
  }
}

void ModuleBuilder::compile_and_load(Batch batch) {
  const bool is_ptx = !batch.empty() && batch[0]->is_ptx;
  std::string source = is_ptx ? "" : prelude_;
  for (const BuiltKernel* kernel : batch) source += kernel->text;
  const std::string image = is_ptx ? source : compile(compiler_, source, workshop_);
  if (device_ == nullptr) return;

  device_->enter();
  Binding& binding = device_->binding();
  Handle handle = 0;
  std::string log;
  try {
    device_->check(binding.load_module(image, handle, log), "loading the module");
  } catch (const NoResult& failure) {
    throw NoResult(failure.kind, fmt::format("{}\n{}", failure.what(), first_lines(log, 6)));
  }
  Owned module(binding, &Binding::unload_module, handle);
  for (BuiltKernel* kernel : batch) {
    kernel->module = handle;
    device_->check(binding.find_kernel(handle, kernel->name, kernel->function), "finding the kernel");
  }
  const std::scoped_lock lock(mutex_);
  modules_.push_back(std::move(module));
}

// A compiler that cannot build even a module with no kernels is a broken installation, not thousands of
// findings.
void ModuleBuilder::require_working_compiler() const {
  try {
    // Never from the cache, which may be from before it broke.
    const TemporaryFolder empty(workshop_.scratch);
    compile(compiler_, "", {DiskCache(empty.path()), workshop_.scratch, workshop_.limit});
  } catch (const NoResult& failure) {
    throw Error("cannot compile even an empty module: {}", failure.what());
  }
}

}  // namespace lockstep::cuda
