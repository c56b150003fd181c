#include "backends/cuda/compile/compiler.hpp"

#include <algorithm>
#include <array>

#include "backends/backend.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

constexpr std::size_t kLogLines = 12;

struct LateIntrinsic {
  std::string_view name;
  std::string_view in_kernel;  // the text of a kernel that calls it
  std::string_view header;     // of clang's
  std::string_view in_header;  // the text that is there once clang has it
};

// The surface functions came all at once, and each takes a boundary mode.
constexpr std::array kLateIntrinsics{
    LateIntrinsic{"__tanhf", "__tanhf(", "__clang_cuda_device_functions.h", "__tanhf("},
    LateIntrinsic{"the surface functions", "cudaBoundaryMode", "__clang_cuda_texture_intrinsics.h",
                  "__isurf"},
};

std::string architecture_option(const Choice& choice) {
  return fmt::format("--gpu-architecture={}_{}", choice.code == CodeKind::Ptx ? "compute" : "sm",
                     choice.arch);
}

// What the compiler depended on, with digests. It cannot have been seen whole if it never opened its source.
Dependencies dependencies_in(Dependencies traced, const fs::path& source, const fs::path& scratch) {
  if (std::ranges::count(traced, source.string(), &Dependency::name) == 0)
    traced.push_back({Dependency::Kind::Unknown});
  std::erase_if(traced, [&](const Dependency& one) { return is_of_scratch(one, scratch); });
  return with_digests(traced);
}

// An error is known by its first line, so that must tell one diagnostic from another.
std::string first_error_in(const std::string& log) {
  const std::size_t start = log.find("error");
  return start == std::string::npos ? "" : ": " + first_line(std::string_view(log).substr(start));
}

}  // namespace

const std::vector<std::string>& compiler_variables() {
  static const std::vector<std::string> globs{
      // The loader's, then those of GCC, clang and their wrappers.
      "LD_*", "CPATH", "*_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH", "GCC_*", "CCC_*", "CLANG_*",
      "CCACHE_*", "NIX_*FLAGS*", "NIX_HARDENING_*",
      // NVIDIA's. nvcc.profile adds to the last few.
      "NVCC_*", "NVRTC_*", "*NVVM_*", "CICC_*", "PTXAS_*", "OCG_FLAGS", "CUDAFE_FLAGS", "INCLUDES",
      "SYSTEM_INCLUDES"};
  return globs;
}

Compiler nvrtc_compiler(const Choice& choice) {
  Compiler compiler{"NVRTC",
                    {nvrtc_helper(), choice.compiler.path, name_of(choice.code), "SOURCE", "OUTPUT",
                     architecture_option(choice), "--std=c++17", "--disable-warnings"},
                    version_text(choice.compiler.version)};
  // From 12.9 it has a cache of its own, and starts the driver in order to use it.
  if (choice.compiler.version >= 12090) compiler.command.emplace_back("--no-cache");
  return compiler;
}

Compiler nvcc_compiler(const Choice& choice) {
  return {"nvcc",
          {choice.compiler.path, "--" + name_of(choice.code), architecture_option(choice), "--std=c++17",
           "--disable-warnings", "SOURCE", "-o", "OUTPUT"},
          version_text(choice.compiler.version)};
}

Compiler clang_compiler(const Choice& choice) {
  const ClangSetup& clang = choice.compiler.clang;
  const fs::path toolkit = clang.toolkit;
  // nvcc optimises device code unasked and finds the folder cccl by itself, where clang must be told of both.
  Compiler compiler{
      "clang",
      {choice.compiler.path, "--cuda-device-only", "--cuda-path=" + clang.toolkit,
       fmt::format("--cuda-gpu-arch=sm_{}", choice.arch), choice.code == CodeKind::Ptx ? "-S" : "-c",
       "-std=c++17", "-O3", "-w", "-idirafter", toolkit / "include/cccl", "SOURCE", "-o", "OUTPUT"},
      clang.release};
  // clang includes these in every module, and no kernel needs them. CUDA 13 dropped the first, and the second
  // is cuRAND's, which a small toolkit leaves out. The empty ones are searched last, so they hide no real
  // one.
  compiler.empty_files = {"texture_fetch_functions.h", "curand_mtgp32_kernel.h"};
  compiler.command.insert(compiler.command.end(), {"-idirafter", "FOLDER"});
  return compiler;
}

Compiler host_compiler(const HostCompiler& host, bool checked) {
  Compiler compiler{host.command, split(host.command, ' '), host.version};
  compiler.command.insert(
      compiler.command.end(),
      {"-std=c++17", "-O1", "-w", "-pipe", "-shared", "-fPIC", "-fno-exceptions", "-fno-strict-aliasing",
       "-ffp-contract=off", "-x", "c++", "SOURCE", "-o", "OUTPUT"});
  // A kernel that relied on undefined behaviour for a judged input could accuse a GPU falsely.
  if (checked) {
    compiler.command.insert(compiler.command.end(),
                            {"-fsanitize=signed-integer-overflow,shift-exponent,float-cast-overflow",
                             "-fsanitize-undefined-trap-on-error"});
  }
  return compiler;
}

Compiler with_headers(Compiler compiler, const fs::path& folder) {
  compiler.command.push_back("-I" + folder.string());
  return compiler;
}

std::string math_option(std::string_view backend, std::string_view math) {
  if (math.empty()) return "";
  if (backend != "clang") return math == "ftz" ? "--ftz=true" : "--use_fast_math";
  if (math == "ftz") return "-fgpu-flush-denormals-to-zero";
  throw Error(
      "clang has no equivalent of --use-fast-math: its -ffast-math also assumes that there is no NaN, "
      "infinity or signed zero, so nvcc's dialect would misjudge it");
}

// clang has its own copy of CUDA's intrinsics, which lags behind the toolkit's. Only those that are known to
// have come late are looked for, so that any other missing name is still a failure to compile.
std::string intrinsic_lacking_in(const ClangSetup& clang, std::string_view kernel) {
  for (const LateIntrinsic& late : kLateIntrinsics) {
    if (kernel.find(late.in_kernel) == std::string_view::npos) continue;
    const std::string header = read_file(fs::path(clang.resources) / "include" / late.header);
    if (header.find(late.in_header) == std::string::npos) return std::string(late.name);
  }
  return "";
}

std::string compile(const Compiler& compiler, const std::string& source,
                    const CompileContext& compile_context) {
  const std::string key =
      fmt::format("module\n{}\n{}\n{}\n{}", compiler.identity, join(compiler.command, "\n"),
                  join(variables_like(compiler_variables()), "\n"), source);
  if (auto image = compile_context.modules->find(compile_context.cache, compile_context.scratch, key))
    return *std::move(image);

  const TemporaryFolder folder(compile_context.scratch);
  const fs::path input = folder.path() / "module.cu";
  const fs::path output = folder.path() / "module.out";
  write_file(input, source);
  for (const std::string& name : compiler.empty_files) write_file(folder.path() / name, "");
  std::vector<std::string> command = compiler.command;
  std::ranges::replace(command, std::string("FOLDER"), folder.path().string());
  std::ranges::replace(command, std::string("SOURCE"), input.string());
  std::ranges::replace(command, std::string("OUTPUT"), output.string());

  const fs::path trace = trace_in(folder.path());
  write_file(trace, "");
  CommandResult result = run_command(command, compile_context.limit, {trace});
  Dependencies traced = read_trace(trace);
  if (!result.ok() && has_any(traced, Dependency::Kind::Privileged)) {
    result = run_command(command, compile_context.limit);
    traced.clear();
  }
  const Dependencies dependencies = dependencies_in(std::move(traced), input, compile_context.scratch);
  using enum NoResult::Kind;
  if (result.timed_out) {
    throw NoResult(TimedOut,
                   fmt::format("{} did not finish in {} s", compiler.name, compile_context.limit.count()));
  }
  // An empty file is no module, and a target that only compiles would never find that out by loading it.
  std::string image = result.ok() && fs::exists(output) ? read_file(output) : "";
  if (image.empty()) {
    append_to_trace(trace_in(compile_context.scratch).c_str(), encode(dependencies));
    const std::string log = replace_all(result.output, (folder.path() / "").string(), "");
    throw NoResult(result.exit.signal == 0 ? Failed : Crashed,
                   fmt::format("{} {}{}{}\n{}", compiler.name, result.exit.describe(),
                               result.ok() ? " and wrote no module" : "", first_error_in(log),
                               first_lines(log, kLogLines)));
  }
  compile_context.modules->store(compile_context.cache, compile_context.scratch, key, image, dependencies);
  return image;
}

}  // namespace lockstep::cuda
