#pragma once

#include <string>
#include <vector>

#include "suites/runtime/session.hpp"

// Kernels that write their arguments back, byte for byte and one after another.
namespace lockstep::runtime {

struct Parameter {
  std::string name;  // fit for a kernel's
  Type type = Type::U8;
  std::shared_ptr<const cuda::KernelArgument::Struct> whole;  // in place of a scalar; its bytes give its size

  [[nodiscard]] std::size_t size() const { return whole ? whole->bytes.size() : size_of(type); }
};

std::vector<Parameter> scalar_parameters();
std::vector<Parameter> vector_parameters();
std::vector<Parameter> struct_parameters();

Verbs with_kernel_verbs(Verbs verbs = {});

// The module of them all, loaded.
class Echoes {
 public:
  explicit Echoes(const Session& session);

  [[nodiscard]] Handle module() const { return module_; }

  // It takes an address, then twice a u8 and the parameter, so that padding is needed before each.
  [[nodiscard]] Handle kernel_for(const std::string& name) const { return find("echo_" + name); }

  // `ls_shape` writes eight words: the sizes of its grid and block, its bytes of dynamic shared memory,
  // and 1. `ls_trap` takes nothing, and traps.
  [[nodiscard]] Handle find(const std::string& name) const;

 private:
  const Session& scene_;
  Handle module_ = 0;
};

cuda::KernelArgument address_of(Handle address);

// For the kernel of "u8", which then writes kCounted there.
std::vector<cuda::KernelArgument> counting_into(Handle address);
inline constexpr std::array kCounted{std::byte{1}, std::byte{2}, std::byte{3}, std::byte{4}};

}  // namespace lockstep::runtime
