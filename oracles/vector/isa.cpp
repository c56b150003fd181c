#include "oracles/vector/isa.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

Isa first_choice() {
  const std::string wanted = environment("LOCKSTEP_ISA");
  std::vector<std::string> names;
  for (const Isa isa : available_isas()) {
    if (wanted == name_of(isa)) return isa;
    names.push_back(name_of(isa));
  }
  if (wanted.empty()) return available_isas().back();
  throw Error("LOCKSTEP_ISA is '{}', but this processor has only {}", wanted, join(names, ", "));
}

}  // namespace

std::string name_of(Isa isa) {
  return std::array{"scalar", "avx2", "avx512"}.at(static_cast<std::size_t>(isa));
}

std::vector<Isa> available_isas() {
  std::vector<Isa> isas{Isa::Scalar};
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
    return isas;
  isas.push_back(Isa::Avx2);
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd")) {
    isas.push_back(Isa::Avx512);
  }
  return isas;
}

Isa detail::choose_isa() {
  use_isa(first_choice());
  return current_isa();
}

void use_isa(Isa isa) { detail::chosen_isa = static_cast<int>(isa); }

}  // namespace lockstep
