#include "backends/cuda/standalone/standalone.hpp"

#include <algorithm>
#include <deque>

#include <fmt/core.h>

#include "backends/bindings/native.hpp"
#include "backends/cuda/faults/faults.hpp"
#include "backends/cuda/launcher.hpp"
#include "backends/cuda/standalone/recorder.hpp"
#include "backends/cuda/standalone/snippets.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

constexpr std::string_view kSupport =
#include "support.cuh.inc"
    ;

// Of a larger output, only the values that are looked at are copied back.
constexpr std::uint64_t kLargestCopied = 1U << 28U;

// Octal escapes end by themselves, and leave no trigraph.
std::string literal_of(std::string_view text) {
  std::string literal;
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal += is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return '"' + literal + '"';
}

std::string chosen(std::string_view variable, const std::string& seen, const std::string& usual) {
  return fmt::format("choose(\"{}\", {}, {})", variable, literal_of(seen), literal_of(usual));
}

// The statement that compiles the kernel.
std::string build_text(const Target& target, const Compiler& compiler) {
  std::vector<std::string> words = compiler.command;
  std::string usual = fs::path(words[0]).filename();
  if (target.backend == "nvrtc") {
    // There is no helper here, and there are no files.
    words.erase(words.begin());
    std::erase_if(words, [](const std::string& word) { return word == "SOURCE" || word == "OUTPUT"; });
    usual = fmt::format("libnvrtc.so.{}", target.choice.compiler.version / 1000);
  }
  std::vector<std::string> texts{
      chosen("REPRO_COMPILER", fs::path(words[0]).is_absolute() ? words[0] : "", usual)};
  std::transform(words.begin() + 1, words.end(), std::back_inserter(texts), literal_of);
  std::string text;
  if (std::ranges::any_of(words, [](const std::string& word) { return word.starts_with("-I"); })) {
    text = "const std::string toolkit = " + chosen("CUDA_HOME", "/opt/cuda", "/usr/local/cuda") + ";\n";
    texts.insert(texts.end(), {R"("-I" + toolkit + "/include")", R"("-I" + toolkit + "/include/cccl")"});
  }
  text += "const std::string image = build({";
  constexpr std::size_t kLongestLine = 106;
  for (const std::string& word : texts) {
    if (text.size() - (text.rfind('\n') + 1) + word.size() > kLongestLine) text += "\n   ";
    text += (text.back() == '{' ? "" : " ") + word + ',';
  }
  text.pop_back();
  return text + "});";
}

std::string expectation_text(const Probe& probe, Type type, const std::string& at) {
  std::string shown_as = holder_of(type) + (is_float(type) ? ", 0" : "");
  if (type == Type::F32) shown_as = "float, 9";
  if (type == Type::F64) shown_as = "double, 17";
  std::vector<std::string> ranges;
  for (const auto& [low, high] : probe.accepted) ranges.push_back(fmt::format("{{{:#x}, {:#x}}}", low, high));
  return fmt::format("expect<{}>({}, {}, {}, {{{}}});", shown_as, literal_of(probe.name), at,
                     literal_of(probe.expected), join(ranges, ", "));
}

// The recorder's handles for the kernels.
BuiltKernel find_kernels(Binding& recorder, const KernelSource& source) {
  BuiltKernel built{std::string(kFirstKernel)};
  for (std::size_t k = 0; k < source.lowered.kernels.size(); ++k) {
    const std::string name = kernel_name(kFirstKernel, k);
    recorder.find_kernel(0, name, built.functions[name]);
  }
  return built;
}

void record(Script& script, const Target& target, const KernelSource& source, const Program& program,
            const Launch& launch, const ReproducerSpec& spec) {
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    if (program.inputs[n].is_in_memory())
      script.offer(launch.buffer_of(launch.inputs[n]).bytes, program.inputs[n].type);
  }
  const Fault& fault = fault_named(target.fault);
  std::unique_ptr<Binding> recorder = recording_binding(script);
  const BuiltKernel built = find_kernels(*recorder, source);
  Device device(fault.wrapped(std::move(recorder)), 0);
  std::deque<Bytes> copies;
  const auto read_input = [&](std::span<const Handle> buffers) {
    const std::optional<InputChange>& change = spec.changed_input;
    if (!change || !change->offset) return;
    const std::string name = script.receive(copies.emplace_back(1));
    const TensorView& view = launch.inputs[change->input];
    const Handle address = buffers[view.buffer] +
                           (view.offset * program.inputs[change->input].element_size()) +
                           static_cast<Handle>(*change->offset);
    device.check(device.binding().download(copies.back(), address), "copying from the device");
    const auto was = std::to_integer<Bits>(change->was);
    const Probe probe{
        .name = fmt::format("byte {} of {}", *change->offset, plain_name(program.inputs[change->input].name)),
        .expected = fmt::format("no change ({:#x})", was),
        .accepted = {{was, was}}};
    script.say(expectation_text(probe, Type::U8, name + ".data()"));
  };
  const std::unique_ptr<Results> results =
      launch_program(device, built, source.lowered, program, launch, nullptr, read_input);
  const auto copy = [&](std::size_t output, std::uint64_t offset, std::uint64_t size) {
    std::string name = script.receive(copies.emplace_back(size));
    results->read(output, offset, copies.back());
    return name;
  };
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    const Type type = program.outputs[o].type();
    const std::uint64_t size = launch.buffer_of(launch.outputs[o]).size;
    std::string whole;
    for (const Probe& probe : spec.probes) {
      if (probe.output != o) continue;
      if (whole.empty() && size <= kLargestCopied) whole = copy(o, 0, size);
      const std::uint64_t at = probe.place * size_of(type);
      script.say(expectation_text(
          probe, type,
          whole.empty() ? copy(o, at, size_of(type)) + ".data()" : fmt::format("&{}[{}]", whole, at)));
    }
  }
}

}  // namespace

Standalone write_standalone(const Target& target, const Program& program, const Launch& launch,
                            const ReproducerSpec& spec) {
  const bool on_host = target.backend == "host";
  const KernelSource source = source_of(target, program, kFirstKernel);
  const bool is_ptx = source.compiler.command.empty();
  Script script;
  script.say("watch_for_crashes();");
  // Compiling comes first, so that a compiler's fault shows with no card.
  script.say(is_ptx ? "const std::string image = kKernel;" : build_text(target, source.compiler));
  if (!on_host) script.say("use_first_card(" + chosen("REPRO_DRIVER", target.libcuda, kDefaultDriver) + ");");
  script.say("load(image);");
  record(script, target, source, program, launch, spec);
  const std::string main = "int main() {\n" + script.text() + "  return verdict();\n}\n";

  const std::string helpers = needed_part(source.prelude, source.text, !on_host);
  std::string text;
  if (!is_ptx) text = fmt::format("static const char kHelpers[] = R\"source(\n{})source\";\n\n", helpers);
  text += fmt::format("static const char kKernel[] = R\"source(\n{})source\";\n\n", source.text);
  text += fmt::format("const int kOnError = {};  // the exit status if the kernel gives no values\n",
                      spec.shows_errors ? 1 : 2);
  text +=
      fmt::format("const unsigned kSeconds = {};  // for the compiler, and for the kernel\n", spec.seconds);

  std::string switches = on_host ? "#define LS_HOST\n" : "";
  if (on_host && source.text.find("__syncthreads") != std::string::npos) switches += "#define LS_BARRIER\n";
  if (target.backend == "nvrtc" && !is_ptx) switches += "#define LS_NVRTC\n";
  if (std::vector<std::string> names = source.compiler.empty_files; !names.empty()) {
    switches += "#define LS_EMPTY_FILES\n";
    std::ranges::transform(names, names.begin(), literal_of);
    text += fmt::format("const char* const kEmptyFiles[] = {{{}}};\n", join(names, ", "));
  }
  return {".cu", "//",
          fmt::format("{}\n{}\n{}", text, needed_part(switches.append(kSupport), main, false), main)};
}

}  // namespace lockstep::cuda
