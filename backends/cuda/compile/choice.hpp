#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/cuda/compile/toolkit.hpp"

namespace lockstep::cuda {

enum class CodeKind : std::uint8_t { Ptx, Cubin };

// How an architecture is reached.
enum class Reach : std::uint8_t {
  Native,
  Jit,  // built for an older compute capability: it tests that compiler path, not that silicon
  CompileOnly,
};

std::string name_of(CodeKind code);
std::string name_of(Reach reach);

struct Choice {
  InstalledCompiler compiler;
  int arch = 0;
  CodeKind code = CodeKind::Cubin;
  Reach reach = Reach::CompileOnly;
};

// Every architecture that one of them knows, oldest first.
std::vector<int> known_architectures(std::span<const InstalledCompiler> compilers);

// The newest compiler that knows the architecture and whose code the card's driver loads. The architecture is
// by default the card's own, or the nearest below it. Throws an Error that names the version needed.
Choice choose(std::string_view tool, std::span<const InstalledCompiler> compilers,
              const std::optional<Card>& card, std::optional<int> arch, std::optional<CodeKind> code);

}  // namespace lockstep::cuda
