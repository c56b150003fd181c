#include "backends/cuda/compile/compiler.hpp"

#include <algorithm>

#include "backends/backend.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

constexpr std::size_t kLogLines = 12;

std::string architecture_option(const Choice& choice) {
  return fmt::format("--gpu-architecture={}_{}", choice.code == CodeKind::Ptx ? "compute" : "sm",
                     choice.arch);
}

// Patch releases share a version number, so the files themselves are part of the identity.
std::string identity_of(const InstalledCompiler& compiler, std::vector<fs::path> files) {
  std::string identity = version_text(compiler.version);
  files.emplace_back(compiler.path);
  for (const fs::path& file : files) {
    std::error_code missing;
    identity += fmt::format(" {} {}", fs::file_size(file, missing),
                            fs::last_write_time(file, missing).time_since_epoch().count());
  }
  return identity;
}

}  // namespace

Compiler nvrtc_compiler(const Choice& choice) {
  Compiler compiler{"NVRTC",
                    {nvrtc_helper(), choice.compiler.path, name_of(choice.code), "SOURCE", "OUTPUT",
                     architecture_option(choice), "--std=c++17", "--disable-warnings"},
                    identity_of(choice.compiler, {})};
  // From 12.9 it has a cache of its own, and starts the driver in order to use it.
  if (choice.compiler.version >= 12090) compiler.command.emplace_back("--no-cache");
  return compiler;
}

Compiler nvcc_compiler(const Choice& choice) {
  const fs::path bin = fs::path(choice.compiler.path).parent_path();
  std::string identity = identity_of(choice.compiler, {bin / "ptxas", bin / "../nvvm/bin/cicc"});
  // nvcc takes options from these as well as from its command line.
  for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"}) {
    identity += '\n' + environment(variable);
  }
  return {"nvcc",
          {choice.compiler.path, "--" + name_of(choice.code), architecture_option(choice), "--std=c++17",
           "--disable-warnings", "SOURCE", "-o", "OUTPUT"},
          identity};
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
  compiler.identity +=
      identity_of({folder / "cuda_fp16.hpp"}, {folder / "cuda_bf16.hpp", folder / "cuda_fp8.hpp"});
  return compiler;
}

std::string compile(const Compiler& compiler, const std::string& source, const Workshop& workshop) {
  // The first word is left out because it is where Lockstep happens to be unpacked, or is in the identity.
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}", compiler.name, compiler.identity,
                  join({compiler.command.begin() + 1, compiler.command.end()}, " "), source);
  if (std::optional<std::string> image = workshop.cache.find(key)) return *std::move(image);

  const TemporaryFolder folder(workshop.scratch);
  const fs::path input = folder.path() / "module.cu";
  const fs::path output = folder.path() / "module.out";
  write_file(input, source);
  std::vector<std::string> command = compiler.command;
  std::ranges::replace(command, std::string("SOURCE"), input.string());
  std::ranges::replace(command, std::string("OUTPUT"), output.string());

  const CommandResult result = run_command(command, workshop.limit);
  using enum NoResult::Kind;
  if (result.timed_out) {
    throw NoResult(TimedOut, fmt::format("{} did not finish in {} s", compiler.name, workshop.limit.count()));
  }
  // An empty file is no module, and a target that only compiles would never find that out by loading it.
  std::string image = result.ok() && fs::exists(output) ? read_file(output) : "";
  if (image.empty()) {
    const std::string log = replace_all(result.output, (folder.path() / "").string(), "");
    throw NoResult(result.exit.signal == 0 ? Failed : Crashed,
                   fmt::format("{} {}{}\n{}", compiler.name, result.exit.describe(),
                               result.ok() ? " and wrote no module" : "", first_lines(log, kLogLines)));
  }
  workshop.cache.store(key, image);
  return image;
}

}  // namespace lockstep::cuda
