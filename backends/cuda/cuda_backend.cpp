#include "backends/cuda/cuda_backend.hpp"

#include <unordered_map>
#include <utility>

#include "backends/cuda/bind/native.hpp"
#include "backends/cuda/faults/faults.hpp"
#include "backends/cuda/launcher.hpp"
#include "backends/cuda/modules.hpp"
#include "backends/cuda/source/kernel.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

bool is_host(const Target& target) { return target.backend == "host"; }

Compiler compiler_for(const Target& target) {
  if (is_host(target)) return host_compiler(target.host);
  return target.backend == "nvcc" ? nvcc_compiler(target.choice) : nvrtc_compiler(target.choice);
}

std::unique_ptr<Device> device_for(const Target& target, const Fault& fault, const fs::path& scratch) {
  std::unique_ptr<Binding> binding;
  const std::string libcuda = target.libcuda.empty() ? kDefaultDriver : target.libcuda;
  if (is_host(target)) {
    binding = host_binding(scratch);
  } else if (target.card) {
    binding =
        target.binding == "runtime" ? runtime_binding(libcuda, target.libcudart) : driver_binding(libcuda);
  } else {
    return nullptr;
  }
  if (fault.wrap != nullptr) binding = fault.wrap(std::move(binding));
  return std::make_unique<Device>(std::move(binding), target.card ? target.card->ordinal : 0);
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(const Target& target, const Workshop& workshop, unsigned jobs)
      : target_(target),
        fault_(fault_named(target.fault)),
        device_(device_for(target, fault_, workshop.scratch)),
        builder_(compiler_for(target), prelude(is_host(target)).append(fault_.helpers).append("\n"), workshop,
                 device_.get(), jobs) {}

  [[nodiscard]] bool runs() const override { return device_ != nullptr; }

  void prepare(std::span<const Program> programs, const Progress& progress) override {
    std::vector<BuiltKernel*> fresh;
    for (const Program& program : programs) {
      const auto [entry, is_new] = kernels_.try_emplace(key_of(program));
      if (!is_new) continue;
      try {
        entry->second = write(program);
        fresh.push_back(&entry->second);
      } catch (const NoResult& refusal) {
        entry->second.failure = refusal;
      }
    }
    builder_.build(fresh, progress);
  }

  void require(const Program& program) override { ready(program); }

  std::unique_ptr<Results> run(const Program& program, const Launch& launch) override {
    if (!device_) throw std::logic_error("a compile-only target was asked to run");
    const BuiltKernel& kernel = ready(program);
    device_->enter();
    return launch_kernel(*device_, kernel, program, launch);
  }

 private:
  const BuiltKernel& ready(const Program& program) {
    const std::string key = key_of(program);
    if (!kernels_.contains(key)) prepare({&program, 1}, [](std::size_t, std::size_t) {});
    const BuiltKernel& kernel = kernels_.at(key);
    if (kernel.failure) throw NoResult(*kernel.failure);
    return kernel;
  }

  [[nodiscard]] BuiltKernel write(const Program& program) const {
    const Kernel kernel = write_kernel(program);
    refuse_what_is_lacking(kernel);
    std::string text = replace_all(kernel.text, fault_.correct, fault_.faulty);
    if (is_host(target_)) text += kernel.host_entry;
    std::string name = "k" + digest(key_of(program));
    text = replace_all(std::move(text), kUnnamed, name);
    return {std::move(name), std::move(text), kernel.is_ptx};
  }

  void refuse_what_is_lacking(const Kernel& kernel) const {
    using enum NoResult::Kind;
    if (is_host(target_)) {
      if (kernel.uses_textures) throw NoResult(Unsupported, "the host backend has no texture unit");
      return;
    }
    if (kernel.is_ptx && device_ && !device_->binding().has_references()) {
      throw NoResult(Unsupported, fmt::format("the {} binding has no texture references", target_.binding));
    }
    if (kernel.first_arch > target_.choice.arch) {
      throw NoResult(Skipped, fmt::format("{} needs compute_{} or newer", kernel.needs, kernel.first_arch));
    }
    if (kernel.is_ptx && !device_)
      throw NoResult(Skipped, "only a card's driver compiles PTX with texture references");
  }

  Target target_;
  const Fault& fault_;
  std::unique_ptr<Device> device_;
  ModuleBuilder builder_;
  std::unordered_map<std::string, BuiltKernel> kernels_;  // by key_of their program
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Target& target, const Workshop& workshop, unsigned jobs) {
  return std::make_unique<CudaBackend>(target, workshop, jobs);
}

}  // namespace lockstep::cuda
