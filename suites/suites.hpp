#pragma once

#include <string>
#include <vector>

#include "engine/case.hpp"
#include "images/picture.hpp"
#include "oracles/judge/reported_case.hpp"

namespace lockstep {

template <class Thing>
struct Named {
  std::string name;  // fit for an id
  Thing thing;
};

// What cases are made from besides their own code.
struct CaseSources {
  std::vector<Named<CaseFile>> regressions;
  std::vector<Named<Picture>> pictures;  // the user's own
};

// Every case of every suite, in a fixed order. They refer to `sources`, which must outlive them.
std::vector<Case> all_cases(const CaseSources& sources);

void add_integer_cases(std::vector<Case>& cases);
void add_integer_laws(std::vector<Case>& cases);
void add_float_cases(std::vector<Case>& cases);
void add_conversion_cases(std::vector<Case>& cases);
void add_channel_cases(std::vector<Case>& cases, const CaseSources& sources);
void add_picture_cases(std::vector<Case>& cases, const CaseSources& sources);
void add_texture_cases(std::vector<Case>& cases);
void add_sampling_cases(std::vector<Case>& cases);
void add_surface_cases(std::vector<Case>& cases);
void add_shape_cases(std::vector<Case>& cases);
void add_indexing_cases(std::vector<Case>& cases);
void add_huge_cases(std::vector<Case>& cases);
void add_fused_cases(std::vector<Case>& cases);
void add_reduce_cases(std::vector<Case>& cases);
void add_warp_cases(std::vector<Case>& cases, const Operation& operation, Type type);
void add_atomic_cases(std::vector<Case>& cases);
void add_runtime_cases(std::vector<Case>& cases);
void add_abi_cases(std::vector<Case>& cases);
void add_regression_cases(std::vector<Case>& cases, const CaseSources& sources);

}  // namespace lockstep
