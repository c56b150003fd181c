#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "backends/cuda/source/prelude.hpp"
#include "program/launch.hpp"
#include "program/module.hpp"
#include "program/program.hpp"

// A program as kernels, which hold for any extents, and the Module that they make for one launch.
//
// Kernels take *arrays*. These are numbered: the program's values, then its outputs, and then the spare
// arrays that statements ask for.
namespace lockstep::cuda {

inline constexpr unsigned kBlockSize = 256;

// Stands for the name of a program's first kernel in its text, until the backend gives it one.
inline constexpr std::string_view kUnnamed = "LS_KERNEL";

// The name of the texture reference in a PTX kernel.
inline constexpr std::string_view kReferenceName = "source";

// Throws NoResult.
[[noreturn]] void unsupported(const std::string& what);

// What a launch passes for one of a kernel's parameters.
struct Parameter {
  enum class Role : std::uint8_t {
    WorkExtent,  // of the elements that the kernel runs over
    WorkStride,  // an array's, once it is broadcast to those
    Extent,      // this and the next are an array's own
    Stride,
    Address,
    Scalar,
    Texture,
  };

  Role role;
  std::size_t array = 0;
  std::size_t axis = 0;
  std::uint64_t element_size = 0;  // for an address
};

// One launch of a kernel.
struct Pass {
  std::array<unsigned, 3> grid;
  std::vector<ModuleArgument> arguments;  // for the kernel's last parameters, if it has some of its own
};

// What a kernel's passes follow from.
struct Work {
  const Statement* statement;  // null for a kernel that only computes expressions
  Shape shape;
  unsigned elements_per_thread;
  std::span<const TensorView> arrays;
  Module& module;
  std::size_t first_temporary;

  // The address of a new buffer.
  [[nodiscard]] ModuleArgument add_temporary(std::uint64_t size) const;
};

using Passes = std::vector<Pass> (*)(const Work& work);

constexpr std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

inline constexpr std::uint64_t kTallestGrid = 65535;

// Rows are spread over the grid's y and z, and each row over its x.
std::array<unsigned, 3> grid_for(std::uint64_t blocks, std::uint64_t rows);

// For kernels that start with Writer::locate_row, and with Writer::locate_element.
std::vector<Pass> one_pass_over_rows(const Work& work);
std::vector<Pass> one_pass_over_elements(const Work& work);

struct KernelPlan {
  std::vector<Parameter> parameters;
  std::vector<std::size_t> shaped_by;    // it runs over the shape that these arrays have together
  std::vector<std::size_t> unstretched;  // these must have that very shape
  std::optional<std::size_t> statement;
  unsigned elements_per_thread = 1;
  Passes passes = nullptr;
};

// What a target must have to build and run a program's kernels.
struct Requirements {
  bool uses_textures = false;
  bool uses_narrow_floats = false;
  bool generates_inputs = false;
  Helpers helpers = Helpers::None;
  std::string device_only;  // an operation that the host backend lacks
  int first_arch = 0;
  std::string first_arch_for;  // what sets it

  void need_arch(int arch, std::string_view what);
  void need(Helpers more);
};

struct LoweredProgram {
  Module::Language language = Module::Language::Cuda;  // PTX is a whole module, and needs no compiler
  std::string text;
  std::string host_entries;  // for the CPU: a function for each kernel that unpacks an array of arguments
  Requirements requirements;

  std::vector<KernelPlan> kernels;             // in the order in which they run
  std::map<std::size_t, std::size_t> outputs;  // by value: the output in which a statement leaves its result
  std::vector<std::size_t> spares;             // for each, the value whose shape and type it has
  std::set<std::size_t> sampled_by_corners;    // inputs, whose CUDA arrays need a flag for that

  [[nodiscard]] bool is_ptx() const { return language == Module::Language::Ptx; }
};

// The first kernel has the program's name, and each later one a number after it.
std::string kernel_name(std::string_view program, std::size_t kernel);

// `name` and `text` are those under which the kernels were compiled. Throws NoResult.
Module module_for(const LoweredProgram& lowered, const Program& program, const Launch& launch,
                  std::string_view name, std::string text);

}  // namespace lockstep::cuda
