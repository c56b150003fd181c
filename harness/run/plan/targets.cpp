#include "harness/run/plan/targets.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "harness/run/plan/cards.hpp"

namespace lockstep {
namespace {

using cuda::Card;
using cuda::Target;

// The first option given that means nothing to the host backend, or nothing.
std::string cuda_option_in(const Options& options) {
  if (std::string option = compiler_option_in(options); !option.empty()) return option;
  if (!options.device.empty() && options.device != "cpu") return "--device";
  return options.require_gpu ? "--require-gpu" : "";
}

// An empty entry stands for the card's own.
std::vector<std::optional<int>> chosen_archs(const Options& options, const std::vector<int>& known) {
  if (options.archs.empty()) return {std::nullopt};
  std::vector<std::optional<int>> archs;
  for (const std::string& word : options.archs) {
    if (word == "all") {
      archs.insert(archs.end(), known.begin(), known.end());
    } else if (word == "oldest" || word == "newest") {
      archs.emplace_back(word == "oldest" ? known.front() : known.back());
    } else {
      archs.emplace_back(std::stoi(word));
    }
  }
  return archs;
}

void add_each_binding(std::vector<Target>& targets, Target target, const Options& options) {
  target.libcuda = options.libcuda;
  for (const std::string& binding :
       options.bindings.empty() ? std::vector<std::string>{"driver"} : options.bindings) {
    target.binding = binding;
    target.libcudart = binding == "runtime" ? cuda::find_runtime(options.toolkit, target.card->driver) : "";
    targets.push_back(target);
  }
}

std::vector<cuda::InstalledCompiler> compilers_of(const std::string& backend, const Options& options) {
  if (backend == "nvrtc") return cuda::find_nvrtc(options.nvrtc, options.toolkit);
  if (backend == "nvcc") return cuda::find_nvcc(options.toolkit);
  return cuda::find_clang(options.clang, options.toolkit, options.code == cuda::CodeKind::Ptx);
}

[[noreturn]] void refuse_the_cpu(const std::string& backend) {
  throw Error("{} has no CPU mode; the backend host runs its kernels there", backend);
}

void add_cuda_targets(std::vector<Target>& targets, const std::string& backend, const Options& options,
                      const cuda::Survey& machine) {
  if (options.device == "cpu") refuse_the_cpu(backend);
  const std::vector<std::optional<Card>> cards = chosen_cards(options, machine);
  const bool nvrtc = backend == "nvrtc";
  const std::vector<cuda::InstalledCompiler> compilers = compilers_of(backend, options);
  for (const std::optional<Card>& card : cards) {
    for (const std::optional<int> arch : chosen_archs(options, cuda::known_architectures(compilers))) {
      Target target{.backend = backend,
                    .fault = options.fault,
                    .choice = cuda::choose(nvrtc ? "NVRTC" : backend, compilers, card, arch, options.code)};
      target.math = options.math;
      target.headers = cuda::headers_beside(target.choice.compiler);
      if (target.choice.reach == cuda::Reach::CompileOnly) {
        targets.push_back(std::move(target));
      } else {
        target.card = card;
        add_each_binding(targets, std::move(target), options);
      }
    }
  }
}

}  // namespace

std::string compiler_option_in(const Options& options) {
  if (!options.archs.empty()) return "--arch";
  if (!options.bindings.empty()) return "--binding";
  if (!options.nvrtc.empty()) return "--nvrtc";
  if (!options.clang.empty()) return "--clang";
  if (!options.libcuda.empty()) return "--libcuda";
  if (!options.math.empty()) return options.math == "ftz" ? "--ftz" : "--use-fast-math";
  return options.code ? "--code" : "";
}

bool only_host(const Options& options) {
  return !options.backends.empty() &&
         std::ranges::all_of(options.backends, [](const std::string& name) { return name == "host"; });
}

std::vector<std::optional<Card>> chosen_cards(const Options& options, const cuda::Survey& machine) {
  if (options.device == "cpu") return {std::nullopt};
  if (machine.cards.empty()) {
    if (options.require_gpu) throw Error("--require-gpu was given, but {}", machine.why_none);
    if (!options.device.empty()) throw Error("--device was given, but {}", machine.why_none);
    return {std::nullopt};
  }
  if (options.device == "all") return {machine.cards.begin(), machine.cards.end()};
  if (!options.device.empty()) return {card_named(options.device, machine.cards)};
  return {card_from_ctest(machine.cards).value_or(machine.cards[0])};
}

void refuse_bad_usage_of_built_in(const Options& options) {
  const std::string cuda_option = cuda_option_in(options);
  if (only_host(options) && !cuda_option.empty()) {
    throw Error("{} is for the nvrtc, nvcc and clang backends; host runs on the CPU", cuda_option);
  }
  if (!options.clang.empty() && std::ranges::count(options.backends, "clang") == 0)
    throw Error("--clang needs --backend clang");
  if (options.backends.empty() && options.device == "cpu" && !cuda_option.empty()) refuse_the_cpu("nvrtc");
  for (const std::string& backend : options.backends) {
    if (options.device == "cpu" && backend != "host") refuse_the_cpu(backend);
    cuda::math_option(backend, options.math);
  }
}

std::vector<Target> plan_targets(const Options& options, const cuda::Survey& machine) {
  refuse_bad_usage_of_built_in(options);
  std::vector<std::string> backends = options.backends;
  if (backends.empty())
    backends = {machine.cards.empty() && cuda_option_in(options).empty() ? "host" : "nvrtc"};

  std::vector<Target> targets;
  for (const std::string& backend : backends) {
    if (backend == "host") {
      targets.push_back({.backend = backend,
                         .fault = options.fault,
                         .headers = cuda::find_headers(options.toolkit),
                         .host = cuda::find_host_compiler()});
    } else {
      add_cuda_targets(targets, backend, options, machine);
    }
  }
  if (options.require_gpu &&
      std::ranges::none_of(targets, [](const Target& one) { return one.card.has_value(); })) {
    throw Error("--require-gpu was given, but the card cannot run {} for compute_{}",
                cuda::name_of(targets.back().choice.code), targets.back().choice.arch);
  }
  std::set<std::string> seen;
  std::erase_if(targets, [&](const Target& target) { return !seen.insert(facts_of(target).name).second; });
  return targets;
}

TargetFacts facts_of(const Target& target) {
  if (target.backend == "host") {
    return {.name = "host", .backend = "host", .device = "CPU", .arch = "x86-64", .reach = "native"};
  }
  TargetFacts facts{.backend = target.backend,
                    .device = "none",
                    .arch = fmt::format("compute_{}", target.choice.arch),
                    .code = cuda::name_of(target.choice.code),
                    .reach = cuda::name_of(target.choice.reach),
                    .math = target.math};
  const std::string code = facts.math.empty() ? facts.code : facts.code + "-" + facts.math;
  facts.name = fmt::format("{}-{}-{}", facts.backend, facts.arch, code);
  if (!target.card) return facts;
  facts.binding = target.binding;
  facts.device = target.card->name;
  facts.card = target.card->uuid;
  facts.gpu = true;
  // The whole UUID: the cards of one machine may share any part of it.
  facts.name = fmt::format("{}-{}-{}-{}-{}", facts.backend, facts.binding, facts.arch, code, facts.card);
  return facts;
}

std::vector<NamedVersion> versions_of(const Target& target) {
  std::vector<NamedVersion> versions{{"lockstep", LOCKSTEP_VERSION}};
  if (target.backend == "host") {
    versions.push_back({"c++", target.host.version});
    return versions;
  }
  const bool clang = target.backend == "clang";
  if (clang) versions.push_back({"clang", target.choice.compiler.clang.release});
  versions.push_back(
      {clang ? "toolkit" : target.backend, cuda::version_text(target.choice.compiler.version)});
  if (target.card) versions.push_back({"driver", cuda::version_text(target.card->driver)});
  if (!target.libcudart.empty()) versions.push_back({"runtime", fs::path(target.libcudart).filename()});
  return versions;
}

}  // namespace lockstep
