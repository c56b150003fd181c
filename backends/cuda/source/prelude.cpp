#include "backends/cuda/source/prelude.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

constexpr const char* kAlways = "// @always\n";

constexpr std::string_view kHostShim =
#include "host_shim.cuh.inc"
    ;
constexpr std::string_view kHostFloats =
#include "host_floats.cuh.inc"
    ;
constexpr std::string_view kIntegers =
#include "prelude.cuh.inc"
    ;
constexpr std::string_view kMaps = "// @snippet ls_stir ls_digest_* ls_spread_*\n"
#include "maps.cuh.inc"
    ;
constexpr std::string_view kFloats =
#include "floats.cuh.inc"
    ;
constexpr std::string_view kNarrow =
#include "narrow.cuh.inc"
    ;
constexpr std::string_view kFolds =
#include "folds.cuh.inc"
    ;
constexpr std::string_view kAtomics =
#include "atomics.cuh.inc"
    ;
constexpr std::string_view kDigest =
#include "digest.cuh.inc"
    ;

// Each of CUDA's names, with and without its f, for the helpers of host_floats.cuh.
std::string host_math_names() {
  std::string text;
  const auto define = [&](std::string_view name, std::string_view parameters, const std::string& body,
                          std::string_view needs = "") {
    text += fmt::format("// @snippet {0} {0}f{1}{2}\n", name, needs.empty() ? "" : " needs ", needs);
    text += fmt::format("#define {0}({1}) {2}\n#define {0}f({1}) {2}\n", name, parameters, body);
  };
  for (const std::string& name :
       split("fabs floor ceil trunc rint round logb fmod remainder ldexp frexp cbrt hypot pow exp exp2 "
             "exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh "
             "asinh acosh atanh erf erfc tgamma lgamma",
             ' ')) {
    define(name, "...", fmt::format("LS_LONG({}, __VA_ARGS__)", name), "LS_LONG");
  }
  // These must be rounded once.
  for (const char* name : {"sqrt", "fma", "fdim", "copysign", "nextafter", "modf", "sincos"}) {
    text +=
        fmt::format("// @snippet {0} {0}f\n#define {0} __builtin_{0}\n#define {0}f __builtin_{0}f\n", name);
  }
  define("rsqrt", "a", "(1 / __builtin_sqrtl(a))");
  define("rcbrt", "a", "(1 / __builtin_cbrtl(a))");
  define("fmin", "a, b", "ls_ignoring_nan(a, b, false)", "ls_ignoring_nan");
  define("fmax", "a, b", "ls_ignoring_nan(a, b, true)", "ls_ignoring_nan");
  return text;
}

}  // namespace

std::string host_builtins() { return std::string(kHostShim).append(kHostFloats).append(host_math_names()); }

std::string prelude(bool for_host, bool narrow, Helpers helpers) {
  std::string text = kAlways;
  if (narrow) text += "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n#include <cuda_fp8.h>\n";
  if (for_host) text.append(host_builtins());
  text.append(kIntegers).append(kMaps).append(kFloats).append(narrow ? kNarrow : "");
  if (has_folds(helpers)) text.append(kFolds);
  if (helpers == Helpers::Atomics || helpers == Helpers::Both) text.append(kAtomics);
  // So that a stand-alone program keeps what a planted fault appends.
  return text + kAlways;
}

std::string digest_kernel() { return std::string(kDigest); }

}  // namespace lockstep::cuda
