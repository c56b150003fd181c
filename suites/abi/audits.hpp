#pragma once

#include "abi/findings.hpp"
#include "abi/targets.hpp"
#include "engine/check/check.hpp"

namespace lockstep {

enum class Audited : std::uint8_t {
  Fixtures,  // the bindings in fixtures/abi/, with any planted fault
  Thrust,    // its pointers to the allocation calls
  Headers,   // the toolkit's own, as the target's compiler reads them
};

// Each audit is made once in a process. Throws NoResult if it cannot be made, or the headers lack that API.
const abi::Findings& findings_of(Audited audited, const std::string& api, const abi::Target& target,
                                 const TargetSetup& setup);

}  // namespace lockstep
