#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "program/type.hpp"

// Kernels as a card takes them. The CUDA backend lowers a program to a Module, and runs one that it is
// handed.
namespace lockstep {

struct ModuleArgument {
  enum class Kind : std::uint8_t {
    Value,    // `bits`, of `type`
    Address,  // of byte number `bits` in buffer number `number`
    Null,     // the address 0
    Texture,  // the texture or surface object of input number `number`
  };

  Kind kind = Kind::Value;
  Type type = Type::U64;
  Bits bits = 0;
  std::size_t number = 0;
};

struct KernelLaunch {
  std::string kernel;
  std::array<unsigned, 3> grid{1, 1, 1};
  std::array<unsigned, 3> block{1, 1, 1};
  unsigned shared_bytes = 0;  // of dynamic shared memory
  std::vector<ModuleArgument> arguments;
};

struct Module {
  enum class Language : std::uint8_t { Cuda, Ptx };

  Language language = Language::Cuda;
  std::string text;
  std::vector<KernelLaunch> launches;  // in order, on one stream
  // The sizes in bytes of buffers that only the kernels use. Their numbers follow those of the caller's
  // buffers.
  std::vector<std::uint64_t> temporaries;
};

}  // namespace lockstep
