#include "backends/cuda/cuda_backend.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "backends/bindings/native.hpp"
#include "backends/cuda/faults/faults.hpp"
#include "backends/cuda/launcher.hpp"
#include "backends/cuda/modules.hpp"
#include "backends/cuda/source/kernel.hpp"
#include "backends/cuda/source/prelude.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

bool is_host(const Target& target) { return target.backend == "host"; }

// The first whose headers have every function that is spelled for the narrow floats, and __tanhf.
constexpr Version kNewestNeeded = 12080;

// Older ones declare __dp4a and do not define it.
constexpr Version kFirstNvrtcWithDp4a = 12030;

// A longer launch would be taken for a hang.
constexpr std::uint64_t kMostOnTheHost = 1U << 30U;

// What decides which kernels can share a module.
struct Needs {
  bool narrow;
  bool generated;
  Helpers helpers;

  auto operator<=>(const Needs&) const = default;
};

Needs needs_of(const Target& target, const Kernel& kernel) {
  return {kernel.uses_narrow_floats, kernel.generates_inputs && is_host(target), kernel.helpers};
}

std::string text_of(const Target& target, const Fault& fault, const Kernel& kernel, std::string_view name) {
  return replace_all(fault.planted_in_kernel(kernel.text) + (is_host(target) ? kernel.host_entry : ""),
                     kUnnamed, name);
}

// CUDA 13 moved it. Empty if it is not there.
fs::path cub_folder(const Target& target) {
  for (const fs::path& folder : {fs::path(target.headers) / "cccl", fs::path(target.headers)}) {
    if (std::error_code ignored; !target.headers.empty() && fs::exists(folder / "cub/version.cuh", ignored))
      return folder;
  }
  return {};
}

// On the host, kernels must not trap for the undefined ones among generated inputs, nor in NVIDIA's headers.
Recipe recipe_for(const Target& target, const Fault& fault, const Needs& needs) {
  const bool uses_cub = needs.helpers == Helpers::Folds && !is_host(target);
  Recipe recipe{compiler_for(target, !needs.generated && !needs.narrow),
                fault.planted_in_prelude(prelude(is_host(target), needs.narrow, needs.helpers)), uses_cub};
  if (needs.narrow || uses_cub) recipe.compiler = with_headers(recipe.compiler, target.headers);
  if (uses_cub) recipe.compiler.command.push_back("-I" + cub_folder(target).string());
  if (!target.math.empty()) recipe.compiler.command.push_back(math_option(target.backend, target.math));
  return recipe;
}

std::unique_ptr<Device> device_for(const Target& target, const Fault& fault, const fs::path& scratch,
                                   std::unique_ptr<Binding> binding) {
  if (binding) return std::make_unique<Device>(fault.wrapped(std::move(binding)), 0);
  const std::string libcuda = target.libcuda.empty() ? kDefaultDriver : target.libcuda;
  if (is_host(target)) {
    binding = host_binding(scratch);
  } else if (target.card) {
    binding =
        target.binding == "runtime" ? runtime_binding(libcuda, target.libcudart) : driver_binding(libcuda);
  } else {
    return nullptr;
  }
  return std::make_unique<Device>(fault.wrapped(std::move(binding)), target.card ? target.card->ordinal : 0);
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(const Target& target, const Workshop& workshop, unsigned jobs, std::unique_ptr<Binding> foreign)
      : target_(target),
        fault_(fault_named(target.fault)),
        device_(device_for(target, fault_, workshop.scratch, std::move(foreign))),
        builder_(workshop, device_.get(), jobs),
        brief_builder_({DiskCache({}), workshop.scratch, workshop.limit}, device_.get(), jobs),
        has_cub_(!cub_folder(target).empty()),
        plain_{compiler_for(target, false), prelude(is_host(target))} {}

  [[nodiscard]] bool runs() const override { return device_ != nullptr; }

  void prepare(std::span<const Program> programs, const Progress& progress) override {
    std::vector<BuiltKernel*> fresh = write_new(programs, kernels_);
    const auto generates = [](const Program& program) {
      return std::ranges::count(program.inputs, Form::Generated, &Input::form) != 0;
    };
    if (!digester_ && lack().empty() && std::ranges::any_of(programs, generates)) {
      fresh.push_back(
          &digester_.emplace(BuiltKernel{std::string(kDigestKernelName), digest_kernel(), &plain_}));
    }
    builder_.build(fresh, progress);
  }

  void prepare_briefly(std::span<const Program> programs, const Progress& progress) override {
    if (device_ && lack().empty()) device_->enter();
    brief_kernels_.clear();
    brief_builder_.clear();
    brief_builder_.build(write_new(programs, brief_kernels_), progress);
  }

  void require(const Program& program) override { ready(program); }

  std::unique_ptr<Results> run(const Program& program, const Launch& launch) override {
    if (!device_) throw std::logic_error("a compile-only target was asked to run");
    if (is_host(target_) && element_count(launch.shape) > kMostOnTheHost)
      throw NoResult(NoResult::Kind::Skipped, "a launch of billions of elements takes minutes on the CPU");
    const BuiltKernel& kernel = ready(program);
    device_->enter();
    return launch_kernel(*device_, kernel, program, launch,
                         digester_ && !digester_->failure ? &*digester_ : nullptr);
  }

  std::span<std::byte> staging(std::size_t size) override {
    if (!lack().empty()) return Backend::staging(size);
    if (size > pinned_size_) {
      device_->enter();
      device_->give_back(pinned_);
      pinned_size_ = 0;
      Handle address = 0;
      if (device_->binding().allocate_pinned(size, address) != kSuccess) return Backend::staging(size);
      pinned_ = Owned(device_->binding(), &Binding::release_pinned, address);
      pinned_size_ = size;
    }
    return {from_handle<std::byte*>(pinned_.get()), size};
  }

 private:
  using Kernels = std::unordered_map<std::string, BuiltKernel>;  // by key_of their program

  std::vector<BuiltKernel*> write_new(std::span<const Program> programs, Kernels& into) {
    std::vector<BuiltKernel*> fresh;
    for (const Program& program : programs) {
      const auto [entry, is_new] = into.try_emplace(key_of(program));
      if (!is_new) continue;
      try {
        entry->second = write(program);
        fresh.push_back(&entry->second);
      } catch (const NoResult& refusal) {
        entry->second.failure = refusal;
      }
    }
    return fresh;
  }

  const BuiltKernel& ready(const Program& program) {
    const std::string key = key_of(program);
    const Kernels& among = brief_kernels_.contains(key) ? brief_kernels_ : kernels_;
    if (!among.contains(key)) prepare({&program, 1}, [](std::size_t, std::size_t) {});
    const BuiltKernel& kernel = among.at(key);
    if (kernel.failure) throw NoResult(*kernel.failure);
    return kernel;
  }

  [[nodiscard]] BuiltKernel write(const Program& program) {
    const Kernel kernel = write_kernel(program);
    refuse_what_is_lacking(kernel);
    std::string name = "k" + digest(key_of(program));
    std::string text = text_of(target_, fault_, kernel, name);
    if (kernel.is_ptx) return {std::move(name), std::move(text)};
    const Needs needs = needs_of(target_, kernel);
    if (!recipes_.contains(needs)) recipes_.emplace(needs, recipe_for(target_, fault_, needs));
    return {std::move(name), std::move(text), &recipes_.at(needs)};
  }

  [[nodiscard]] std::string lack() const { return device_ ? device_->binding().lack() : ""; }

  void refuse_what_is_lacking(const Kernel& kernel) const {
    using enum NoResult::Kind;
    if (const std::string verb = lack(); !verb.empty()) throw NoResult(Unsupported, verb);
    if (kernel.uses_narrow_floats && target_.headers.empty()) {
      throw NoResult(Skipped,
                     "floats of 8 and 16 bits need the toolkit's headers, and cuda_fp8.h was not found");
    }
    if (is_host(target_)) {
      if (!kernel.device_only.empty())
        throw NoResult(Unsupported, "the host backend does not emulate functions that only a card has");
      if (kernel.uses_textures) throw NoResult(Unsupported, "the host backend has no texture unit");
      return;
    }
    if (kernel.is_ptx && device_ && !device_->binding().has_references()) {
      throw NoResult(Unsupported, fmt::format("the {} binding has no texture references", target_.binding));
    }
    if (target_.backend == "clang") {
      const ClangSetup& clang = target_.choice.compiler.clang;
      if (const std::string name = intrinsic_lacking_in(clang, kernel.text); !name.empty())
        throw NoResult(Unsupported, fmt::format("the CUDA headers of clang {} lack {}", clang.release, name));
    }
    if ((kernel.uses_narrow_floats || kernel.device_only == "fast_tanh") &&
        target_.choice.compiler.version < kNewestNeeded) {
      throw NoResult(Skipped, fmt::format("floats of 8 and 16 bits, and fast_tanh, need CUDA {} or newer",
                                          version_text(kNewestNeeded)));
    }
    if (kernel.helpers == Helpers::Folds && (!has_cub_ || target_.choice.compiler.version < kNewestNeeded)) {
      throw NoResult(Skipped, fmt::format("reductions and scans need the CUB headers of CUDA {} or newer",
                                          version_text(kNewestNeeded)));
    }
    if (target_.backend == "nvrtc" && target_.choice.compiler.version < kFirstNvrtcWithDp4a &&
        kernel.text.find("__dp4a(") != std::string::npos)
      throw NoResult(Skipped,
                     fmt::format("__dp4a needs NVRTC {} or newer", version_text(kFirstNvrtcWithDp4a)));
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
  ModuleBuilder brief_builder_;
  bool has_cub_;
  Recipe plain_;  // with no option or fault, for the digest
  std::map<Needs, Recipe> recipes_;
  std::optional<BuiltKernel> digester_;
  Owned pinned_;
  std::size_t pinned_size_ = 0;
  Kernels kernels_;
  Kernels brief_kernels_;
};

}  // namespace

Compiler compiler_for(const Target& target, bool checked) {
  if (is_host(target)) return host_compiler(target.host, checked);
  if (target.backend == "clang") return clang_compiler(target.choice);
  return target.backend == "nvcc" ? nvcc_compiler(target.choice) : nvrtc_compiler(target.choice);
}

KernelSource source_of(const Target& target, const Program& program, std::string_view name) {
  const Fault& fault = fault_named(target.fault);
  const Kernel kernel = write_kernel(program);
  std::string text = text_of(target, fault, kernel, name);
  if (kernel.is_ptx) return {std::move(text)};
  Recipe recipe = recipe_for(target, fault, needs_of(target, kernel));
  return {std::move(text), std::move(recipe.prelude), std::move(recipe.compiler)};
}

std::unique_ptr<Backend> make_backend(const Target& target, const Workshop& workshop, unsigned jobs,
                                      std::unique_ptr<Binding> foreign) {
  return std::make_unique<CudaBackend>(target, workshop, jobs, std::move(foreign));
}

std::unique_ptr<Backend> make_backend(const Target& target, const Workshop& workshop, unsigned jobs) {
  return make_backend(target, workshop, jobs, nullptr);
}

}  // namespace lockstep::cuda
