#pragma once

#include <span>
#include <string_view>

namespace lockstep {

// A kind of mistake. The other files of this folder say what each would produce.
struct FaultModel {
  std::string_view id;
  std::string_view summary;
  std::string_view fix;
};

// In the order in which those that fit equally are ranked: the more specific and the more common come first.
std::span<const FaultModel> fault_models();

const FaultModel& fault_model(std::string_view id);

}  // namespace lockstep
