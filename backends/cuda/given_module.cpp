#include "backends/cuda/given_module.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

// Braces evaluate their arguments in order.
constexpr std::string_view kCaller = R"(
template <class... A> struct LsCall { LsCall(void (*kernel)(A...), A... arguments) { kernel(arguments...); } };
template <unsigned Count, class... A> void ls_call(void (*kernel)(A...), void** at) {
  static_assert(sizeof...(A) == Count, "a launch has the wrong number of arguments");
  LsCall<A...>{kernel, *(A*)*at++...};
}
)";

// Turns each `extern __shared__ T name[];` into a pointer to one array.
std::string with_dynamic_shared_memory(std::string text) {
  constexpr std::string_view kDeclaration = "extern __shared__ ";
  for (std::size_t at = text.find(kDeclaration); at != std::string::npos;
       at = text.find(kDeclaration, at + 1)) {
    const std::size_t bracket = text.find_first_of("[;", at);
    const std::size_t end = text.find(';', at);
    if (bracket == end || end == std::string::npos) continue;
    const std::size_t name = text.find_last_of(" *", text.find_last_not_of(' ', bracket - 1)) + 1;
    const std::size_t type = at + kDeclaration.size();
    if (name <= type) continue;
    text.replace(at, end - at,
                 fmt::format("static {0}* const {1} = ({0}*)ls_dynamic_shared",
                             text.substr(type, name - type), text.substr(name, bracket - name)));
  }
  return text;
}

}  // namespace

void verify_arguments(const Module& module, std::span<const Buffer> buffers) {
  std::vector<std::uint64_t> sizes;
  for (const Buffer& buffer : buffers) {
    if (buffer.bytes.size() > buffer.size || buffer.period != 0)
      throw Error("buffer {} does not hold its bytes", sizes.size());
    sizes.push_back(buffer.size);
  }
  sizes.insert(sizes.end(), module.temporaries.begin(), module.temporaries.end());
  for (const KernelLaunch& launch : module.launches) {
    for (const ModuleArgument& argument : launch.arguments) {
      if (argument.kind == ModuleArgument::Kind::Texture)
        throw Error("{} takes a texture, which only a program has", launch.kernel);
      if (argument.kind == ModuleArgument::Kind::Address &&
          (argument.number >= sizes.size() || argument.bits > sizes[argument.number]))
        throw Error("{} takes an address that is in no buffer", launch.kernel);
    }
  }
}

std::string text_for_the_host(const Module& module) {
  unsigned shared_bytes = 1;
  std::map<std::string, std::string> calls;
  for (const KernelLaunch& launch : module.launches) {
    shared_bytes = std::max(shared_bytes, launch.shared_bytes);
    calls[launch.kernel] = fmt::format("ls_call<{}>({}, at);", launch.arguments.size(), launch.kernel);
  }
  std::string text = fmt::format(
      "#define __forceinline__ inline\n#define __launch_bounds__(...)\n"
      "alignas(1024) static char ls_dynamic_shared[{}];\n#line 1\n",
      shared_bytes);
  text.append(with_dynamic_shared_memory(module.text)).append(kCaller);
  for (const auto& [kernel, call] : calls)
    text += fmt::format("extern \"C\" void {}_entry(void** at) {{ {} }}\n", kernel, call);
  return text;
}

}  // namespace lockstep::cuda
