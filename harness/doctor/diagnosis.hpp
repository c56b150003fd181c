#pragma once

#include <string>
#include <vector>

#include "backends/bindings/survey.hpp"
#include "harness/doctor/evidence.hpp"

// From evidence to causes. A cause is named only if the driver's code and the state of the process both show
// it.
namespace lockstep::doctor {

struct Finding {
  std::string cause;  // an id of docs/doctor.md
  std::string why;
  std::string remedy;
  AddressMap ranges;     // those that matter, largest first
  bool is_fatal = true;  // as opposed to a warning
};

// Why a call failed or did not return: one finding at least. None for one that succeeded.
std::vector<Finding> diagnose(const Event& call, const Evidence& evidence);

Finding no_driver(const std::string& name, const std::string& kernel_module);

// For one whose compute mode keeps a process out.
Finding closed_card(const cuda::Card& card);

// `what` is of CUDA `version`, and the driver supports only the older `driver`.
Finding old_driver(const std::string& what, int version, int driver);

std::string code_text(int code);           // "2 (CUDA_ERROR_OUT_OF_MEMORY)"
std::string how_found(const Event& load);  // "through LD_LIBRARY_PATH"

}  // namespace lockstep::doctor
