#include "suites/suites.hpp"

#include "engine/editions.hpp"

namespace lockstep {

std::vector<Case> all_cases(const CaseSources& sources) {
  std::vector<Case> cases;
  add_integer_cases(cases);
  add_integer_laws(cases);
  add_float_cases(cases);
  add_conversion_cases(cases);
  add_channel_cases(cases, sources);
  add_picture_cases(cases, sources);
  add_texture_cases(cases);
  add_sampling_cases(cases);
  add_surface_cases(cases);
  add_shape_cases(cases);
  add_fused_cases(cases);
  add_reduce_cases(cases);
  add_atomic_cases(cases);
  add_runtime_cases(cases);
  add_abi_cases(cases);
  add_regression_cases(cases, sources);
  for (Case& one : cases) one.edition = edition_of(one.id);
  return cases;
}

}  // namespace lockstep
