#include "backends/cuda/faults/faults.hpp"

#include <vector>

#include "backends/backend.hpp"
#include "backends/bindings/binding.hpp"
#include "backends/cuda/faults/kinds.hpp"
#include "backends/cuda/source/lowering.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {

std::unique_ptr<Binding> Fault::wrapped(std::unique_ptr<Binding> binding) const {
  return wrap == nullptr ? std::move(binding) : wrap(std::move(binding));
}

std::string Fault::planted_in_prelude(std::string text) const {
  if (is_in_prelude) text = replace_all(std::move(text), correct, faulty);
  return text.append(helpers).append("\n");
}

bool Fault::reaches(const Program& program) const {
  if (!is_in_kernels()) return true;
  try {
    const LoweredProgram sound = lower(program);
    if (!is_in_prelude) return lower(program, hooks).text != sound.text;
    return prelude(false, sound.requirements.uses_narrow_floats, sound.requirements.helpers).find(correct) !=
           std::string::npos;
  } catch (const NoResult&) {
    return false;
  }
}

std::span<const Fault> faults() {
  static const std::vector<Fault> all = [] {
    std::vector<Fault> joined;
    for (const auto kind : {integer_faults(), float_faults(), memory_faults(), statement_faults(),
                            binding_faults(), runtime_faults(), abi_faults()})
      joined.insert(joined.end(), kind.begin(), kind.end());
    return joined;
  }();
  return all;
}

const Fault& fault_named(std::string_view name) {
  static constexpr Fault kNone;
  if (name.empty()) return kNone;
  std::vector<std::string> names;
  for (const Fault& fault : faults()) {
    if (fault.name == name) return fault;
    names.emplace_back(fault.name);
  }
  throw Error("{}", unknown_name("fault", name, names));
}

}  // namespace lockstep::cuda
