#include "program/edition.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace lockstep {
namespace {

struct Addition {
  std::uint64_t edition;
  std::vector<Type> types;
  std::vector<std::string> operations;
};

const std::vector<Addition>& additions() {
  using enum Type;
  const auto names = [](std::string_view text) { return split(text, ' '); };
  static const std::vector<Addition> kAdditions{
      {2,
       {Bool},
       names("add mul abs sign and or xor not eq ne lt le gt ge min max fmin fmax clip select floor ceil "
             "trunc isnan isinf isfinite signbit amin amax argmin argmax cummin cummax atomic_add atomic_min "
             "atomic_max atomic_and atomic_or atomic_xor")},
      {2,
       {kIntegerTypes.begin(), kIntegerTypes.end()},
       names("div_ceil floor ceil trunc rint fmin fmax isnan isinf isfinite signbit any all")},
      {2, {I8, I16, I64, U8, U16, U64, F16, BF16, F32, F64}, names("warp_sum warp_min warp_max")},
      {2, {I8, I16, I32, I64, U8, U16, U64}, names("warp_and warp_or warp_xor")},
      {2, {U64}, names("atomic_inc atomic_dec fetch_inc fetch_dec")},
      {2,
       {kFloatTypes.begin(), kFloatTypes.end()},
       names("clip select any all atomic_sub atomic_cas fetch_sub fetch_cas")},
      {2,
       {F16, BF16, F8E4M3, F8E5M2},
       names("pow nextafter hypot atan2 ldexp frexp_fraction modf_fraction cbrt expm1 log1p tan asin acos "
             "atan sinh cosh asinh acosh atanh erf erfc erfinv normcdf tgamma lgamma")},
      {2,
       {F8E4M3, F8E5M2},
       names("sign div_floor rem_trunc mod_floor min max fmin fmax rcp sqrt rsqrt floor ceil trunc rint "
             "round_away copysign isinf isfinite signbit exp exp2 log log2 log10 sin cos tanh sum prod amin "
             "amax argmin argmax cumsum cumprod cummin cummax atomic_add atomic_min atomic_max")},
  };
  return kAdditions;
}

}  // namespace

std::uint64_t edition_of(const Operation& operation, Type type) {
  for (const Addition& added : additions()) {
    if (std::ranges::count(added.types, type) != 0 &&
        std::ranges::count(added.operations, operation.name) != 0)
      return added.edition;
  }
  return kFirstEdition;
}

}  // namespace lockstep
