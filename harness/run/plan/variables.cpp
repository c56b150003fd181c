#include "harness/run/plan/variables.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"

namespace lockstep {

std::vector<std::string> variables_of(const Plan& plan) {
  std::vector<std::string> globs = cuda::compiler_variables();
  if (plan.built_in.backend == "host") globs.emplace_back("CXX");
  if (plan.facts.gpu) globs.insert(globs.end(), {"CUDA_FORCE_*", "CUDA_MODULE_*", "CUDA_LAUNCH_BLOCKING"});
  const std::optional<adapters::Target>& foreign = plan.adapter ? plan.adapter : plan.binding;
  if (!foreign) return globs;
  globs.insert(globs.end(), {"PYTHONPATH", "PYTHONHOME", "NPY_*", "CUPY_*", "TORCH*", "PYTORCH_*", "ATEN_*",
                             "TRITON_*", "JAX_*", "XLA_*", "NUMBA_*"});
  // A library's own most often start with its name.
  std::string own = replace_all(foreign->ready.name, "-", "_") + "_*";
  std::ranges::transform(own, own.begin(), [](unsigned char c) { return std::toupper(c); });
  if (!own.starts_with("CUDA_") && own != "_*") globs.push_back(own);
  return globs;
}

}  // namespace lockstep
