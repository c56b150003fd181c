#include "backends/cuda/cuda_backend.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "backends/bindings/native.hpp"
#include "backends/cuda/device_results.hpp"
#include "backends/cuda/faults/faults.hpp"
#include "backends/cuda/given_module.hpp"
#include "backends/cuda/launcher.hpp"
#include "backends/cuda/modules.hpp"
#include "backends/cuda/runner.hpp"
#include "backends/cuda/source/lowering.hpp"
#include "backends/cuda/source/prelude.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "program/text.hpp"

namespace lockstep::cuda {
namespace {

bool is_host(const Target& target) { return target.backend == "host"; }

// The first whose headers have every function that is spelled for the narrow floats, and __tanhf.
constexpr Version kNewestNeeded = 12080;

// Older ones declare __dp4a and do not define it.
constexpr Version kFirstNvrtcWithDp4a = 12030;

// A longer launch would be taken for a hang.
constexpr std::uint64_t kMostOnTheHost = 1U << 30U;

// Of those that the backend is handed, which a fuzzer may make without end.
constexpr std::size_t kMostGivenModules = 256;

// In bytes. A kernel gets more only if it is given an attribute, for which bindings have no verb.
constexpr unsigned kMostDynamicShared = 48U << 10U;

// What decides which kernels can share a module.
struct Needs {
  bool narrow;
  bool generated;
  Helpers helpers;

  auto operator<=>(const Needs&) const = default;
};

Needs needs_of(const Target& target, const Requirements& required) {
  return {required.uses_narrow_floats, required.generates_inputs && is_host(target), required.helpers};
}

std::string text_of(const Target& target, const LoweredProgram& lowered, std::string_view name) {
  return replace_all(lowered.text + (is_host(target) ? lowered.host_entries : ""), kUnnamed, name);
}

bool is_too_long_for_the_host(const Launch& launch) {
  const auto is_long = [](const TensorView& view) { return view.count() > kMostOnTheHost; };
  return std::ranges::any_of(launch.inputs, is_long) || std::ranges::any_of(launch.outputs, is_long);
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
  const bool uses_cub = has_folds(needs.helpers) && !is_host(target);
  Recipe recipe{compiler_for(target, !needs.generated && !needs.narrow),
                fault.planted_in_prelude(prelude(is_host(target), needs.narrow, needs.helpers)), uses_cub};
  if (needs.narrow || uses_cub) recipe.compiler = with_headers(recipe.compiler, target.headers);
  if (uses_cub) recipe.compiler.command.push_back("-I" + cub_folder(target).string());
  if (!target.math.empty()) recipe.compiler.command.push_back(math_option(target.backend, target.math));
  return recipe;
}

// A text that the backend is handed gets none of our helpers, whose names it may use itself.
Recipe recipe_for_given_text(const Target& target) {
  if (is_host(target)) return {compiler_for(target, false), host_builtins()};
  Recipe recipe{compiler_for(target)};
  if (!target.headers.empty()) recipe.compiler = with_headers(recipe.compiler, target.headers);
  if (const fs::path cub = cub_folder(target); !cub.empty())
    recipe.compiler.command.push_back("-I" + cub.string());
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
  CudaBackend(const Target& target, const CompileContext& compile_context, unsigned jobs,
              std::unique_ptr<Binding> foreign)
      : target_(target),
        fault_(fault_named(target.fault)),
        device_(device_for(target, fault_, compile_context.scratch, std::move(foreign))),
        builder_(compile_context, device_.get(), jobs),
        brief_builder_({DiskCache({}), compile_context.scratch, compile_context.limit}, device_.get(), jobs),
        given_builder_(compile_context, device_.get(), 1),
        has_cub_(!cub_folder(target).empty()),
        plain_{compiler_for(target, false), prelude(is_host(target))} {}

  [[nodiscard]] bool runs() const override { return device_ != nullptr; }

  void prepare(std::span<const Program> programs, const Progress& progress) override {
    std::vector<BuiltKernel*> fresh = write_new(programs, kernels_);
    const auto generates = [](const Program& program) {
      return std::ranges::count(program.inputs, Form::Generated, &Input::form) != 0;
    };
    if (!digester_ && lack().empty() && std::ranges::any_of(programs, generates)) {
      const std::string name(kDigestKernelName);
      fresh.push_back(&digester_.emplace(BuiltKernel{name, digest_kernel(), &plain_, {{name, 0}}}));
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
    if (is_host(target_) && is_too_long_for_the_host(launch))
      throw NoResult(NoResult::Kind::Skipped, "a launch of billions of elements takes minutes on the CPU");
    const auto& [lowered, built] = ready(program);
    device_->enter();
    return launch_program(*device_, built, lowered, program, launch,
                          digester_ && !digester_->failure ? &*digester_ : nullptr);
  }

  void require_module(const Module& module) override { ready(module); }

  std::unique_ptr<Results> run_module(const Module& module, std::span<const Buffer> buffers) override {
    if (!device_) throw std::logic_error("a compile-only target was asked to run");
    verify_arguments(module, buffers);
    const BuiltKernel& built = ready(module);
    device_->enter();
    std::vector<std::size_t> all(buffers.size());
    std::iota(all.begin(), all.end(), 0);
    auto results = std::make_unique<DeviceResults>(*device_, buffers, all, nullptr);
    std::vector<Handle> addresses;
    for (const std::size_t buffer : all) addresses.push_back(results->address_of_buffer(buffer));
    run_launches(*device_, built, module, addresses);
    return results;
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
  struct Prepared {
    LoweredProgram lowered;
    BuiltKernel built;
  };

  using Kernels = std::unordered_map<std::string, Prepared>;  // by the text of their program

  std::vector<BuiltKernel*> write_new(std::span<const Program> programs, Kernels& into) {
    std::vector<BuiltKernel*> fresh;
    for (const Program& program : programs) {
      const auto [entry, is_new] = into.try_emplace(to_text(program));
      if (!is_new) continue;
      try {
        entry->second = write(program, "k" + digest(entry->first));
        fresh.push_back(&entry->second.built);
      } catch (const NoResult& refusal) {
        entry->second.built.failure = refusal;
      }
    }
    return fresh;
  }

  const Prepared& ready(const Program& program) {
    const std::string key = to_text(program);
    const Kernels& among = brief_kernels_.contains(key) ? brief_kernels_ : kernels_;
    if (!among.contains(key)) prepare({&program, 1}, [](std::size_t, std::size_t) {});
    const Prepared& prepared = among.at(key);
    if (prepared.built.failure) throw NoResult(*prepared.built.failure);
    return prepared;
  }

  [[nodiscard]] Prepared write(const Program& program, const std::string& name) {
    Prepared prepared{lower(program, fault_.hooks)};
    auto& [lowered, built] = prepared;
    refuse_what_is_lacking(lowered);
    built = {name, text_of(target_, lowered, name)};
    for (std::size_t k = 0; k < lowered.kernels.size(); ++k) built.functions.emplace(kernel_name(name, k), 0);
    if (lowered.is_ptx()) return prepared;
    const Needs needs = needs_of(target_, lowered.requirements);
    if (!recipes_.contains(needs)) recipes_.emplace(needs, recipe_for(target_, fault_, needs));
    built.recipe = &recipes_.at(needs);
    return prepared;
  }

  const BuiltKernel& ready(const Module& module) {
    BuiltKernel wanted = to_build(module);
    std::string key = wanted.recipe == nullptr ? "ptx" : "cuda";
    for (const auto& [name, function] : wanted.functions) key += ' ' + name;
    key += '\n' + wanted.text;
    if (!given_.contains(key)) build_given(key, std::move(wanted));
    const BuiltKernel& built = given_.at(key);
    if (built.failure) throw NoResult(*built.failure);
    return built;
  }

  [[nodiscard]] BuiltKernel to_build(const Module& module) {
    using enum NoResult::Kind;
    if (const std::string verb = lack(); !verb.empty()) throw NoResult(Unsupported, verb);
    BuiltKernel built{.text = module.text};
    for (const KernelLaunch& launch : module.launches) {
      if (launch.shared_bytes > kMostDynamicShared)
        throw NoResult(Unsupported, "a launch has at most 48 KiB of dynamic shared memory");
      built.functions.emplace(launch.kernel, 0);
    }
    if (module.language == Module::Language::Ptx) {
      if (is_host(target_)) throw NoResult(Unsupported, "the host backend runs no PTX");
      if (!device_) throw NoResult(Skipped, "only a card's driver compiles PTX");
      return built;
    }
    if (is_host(target_)) built.text = text_for_the_host(module);
    if (!given_recipe_) given_recipe_ = recipe_for_given_text(target_);
    built.recipe = &*given_recipe_;
    return built;
  }

  void build_given(const std::string& key, BuiltKernel wanted) {
    if (given_.size() >= kMostGivenModules) {
      if (device_) device_->enter();
      given_.clear();
      given_builder_.clear();
    }
    BuiltKernel* const built = &given_.emplace(key, std::move(wanted)).first->second;
    given_builder_.build({&built, 1}, [](std::size_t, std::size_t) {});
    // The CPU has only a part of CUDA C++, so that says nothing against the text or the compiler.
    if (is_host(target_) && built->failure && built->failure->kind == NoResult::Kind::Failed)
      built->failure =
          NoResult(NoResult::Kind::Unsupported,
                   fmt::format("the host backend cannot build this text: {}", built->failure->what()));
  }

  [[nodiscard]] std::string lack() const { return device_ ? device_->binding().lack() : ""; }

  void refuse_what_is_lacking(const LoweredProgram& lowered) const {
    using enum NoResult::Kind;
    const Requirements& required = lowered.requirements;
    if (const std::string verb = lack(); !verb.empty()) throw NoResult(Unsupported, verb);
    if (required.uses_narrow_floats && target_.headers.empty()) {
      throw NoResult(Skipped,
                     "floats of 8 and 16 bits need the toolkit's headers, and cuda_fp8.h was not found");
    }
    if (is_host(target_)) {
      if (!required.device_only.empty())
        throw NoResult(Unsupported, "the host backend does not emulate functions that only a card has");
      if (required.uses_textures) throw NoResult(Unsupported, "the host backend has no texture unit");
      return;
    }
    if (lowered.is_ptx() && device_ && !device_->binding().has_references()) {
      throw NoResult(Unsupported, fmt::format("the {} binding has no texture references", target_.binding));
    }
    if (target_.backend == "clang") {
      const ClangSetup& clang = target_.choice.compiler.clang;
      if (const std::string name = intrinsic_lacking_in(clang, lowered.text); !name.empty())
        throw NoResult(Unsupported, fmt::format("the CUDA headers of clang {} lack {}", clang.release, name));
    }
    if ((required.uses_narrow_floats || required.device_only == "fast_tanh") &&
        target_.choice.compiler.version < kNewestNeeded) {
      throw NoResult(Skipped, fmt::format("floats of 8 and 16 bits, and fast_tanh, need CUDA {} or newer",
                                          version_text(kNewestNeeded)));
    }
    if (has_folds(required.helpers) && (!has_cub_ || target_.choice.compiler.version < kNewestNeeded)) {
      throw NoResult(Skipped, fmt::format("reductions and scans need the CUB headers of CUDA {} or newer",
                                          version_text(kNewestNeeded)));
    }
    if (target_.backend == "nvrtc" && target_.choice.compiler.version < kFirstNvrtcWithDp4a &&
        lowered.text.find("__dp4a(") != std::string::npos)
      throw NoResult(Skipped,
                     fmt::format("__dp4a needs NVRTC {} or newer", version_text(kFirstNvrtcWithDp4a)));
    if (required.first_arch > target_.choice.arch) {
      throw NoResult(
          Skipped, fmt::format("{} needs compute_{} or newer", required.first_arch_for, required.first_arch));
    }
    if (lowered.is_ptx() && !device_)
      throw NoResult(Skipped, "only a card's driver compiles PTX with texture references");
  }

  Target target_;
  const Fault& fault_;
  std::unique_ptr<Device> device_;
  ModuleBuilder builder_;
  ModuleBuilder brief_builder_;
  ModuleBuilder given_builder_;
  bool has_cub_;
  Recipe plain_;  // with no option or fault, for the digest
  std::map<Needs, Recipe> recipes_;
  std::optional<BuiltKernel> digester_;
  Owned pinned_;
  std::size_t pinned_size_ = 0;
  Kernels kernels_;
  Kernels brief_kernels_;
  std::optional<Recipe> given_recipe_;
  std::unordered_map<std::string, BuiltKernel> given_;
};

}  // namespace

Compiler compiler_for(const Target& target, bool checked) {
  if (is_host(target)) return host_compiler(target.host, checked);
  if (target.backend == "clang") return clang_compiler(target.choice);
  return target.backend == "nvcc" ? nvcc_compiler(target.choice) : nvrtc_compiler(target.choice);
}

KernelSource source_of(const Target& target, const Program& program, std::string_view name) {
  const Fault& fault = fault_named(target.fault);
  LoweredProgram lowered = lower(program, fault.hooks);
  std::string text = text_of(target, lowered, name);
  if (lowered.is_ptx()) return {.text = std::move(text), .lowered = std::move(lowered)};
  Recipe recipe = recipe_for(target, fault, needs_of(target, lowered.requirements));
  return {std::move(text), std::move(recipe.prelude), std::move(recipe.compiler), std::move(lowered)};
}

std::unique_ptr<Backend> make_backend(const Target& target, const CompileContext& compile_context,
                                      unsigned jobs, std::unique_ptr<Binding> foreign) {
  return std::make_unique<CudaBackend>(target, compile_context, jobs, std::move(foreign));
}

std::unique_ptr<Backend> make_backend(const Target& target, const CompileContext& compile_context,
                                      unsigned jobs) {
  return make_backend(target, compile_context, jobs, nullptr);
}

}  // namespace lockstep::cuda
