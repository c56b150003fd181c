#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "backends/cuda/source/prelude.hpp"
#include "program/program.hpp"

namespace lockstep::cuda {

inline constexpr unsigned kBlockSize = 256;

// In elements.
inline constexpr unsigned kLargestSharedTable = 1024;

// Stands for a kernel's name in its text, until the backend gives it one.
inline constexpr std::string_view kUnnamed = "LS_KERNEL";

// The name of the texture reference in a PTX kernel.
inline constexpr std::string_view kReferenceName = "source";

// What a launch passes for one of a kernel's parameters.
struct Parameter {
  enum class Role : std::uint8_t {
    Extent,
    Input,
    InputStride,
    Output,
    OutputStride,
    TableSize,
    Chunk,  // this and the next two are ls_fold's, in folds.cuh
    Phase,
    Scratch
  };

  Role role;
  std::size_t index = 0;  // which input or output
  std::size_t axis = 0;   // of an extent or a stride
};

// In the order of the kernel's declaration.
std::vector<Parameter> parameters_of(const Program& program);

// Rows are spread over the grid's y and z, and each row over its x.
unsigned elements_per_thread(const Program& program);

struct Kernel {
  std::string text;
  std::string host_entry;  // for the CPU: a function that unpacks an array of arguments
  bool is_ptx = false;     // a whole module that needs no compiler
  bool uses_textures = false;
  bool uses_narrow_floats = false;
  Helpers helpers = Helpers::None;
  bool generates_inputs = false;
  std::string device_only;  // an operation that the host backend lacks
  int first_arch = 0;
  std::string needs;  // what sets first_arch
};

// Both throw NoResult for a program that they cannot express.
Kernel write_kernel(const Program& program);
Kernel write_reference_kernel(const Program& program);

}  // namespace lockstep::cuda
