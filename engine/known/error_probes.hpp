#pragma once

#include "engine/trial/outcome.hpp"
#include "formats/expectations/error_globs.hpp"

namespace lockstep {

// The first line of the error that a trial ends in, or nothing. A crash or a timeout is thrown on.
std::string error_of(const Trial& trial, const Attempt& attempt);

// The numbers in the first line of a trial's error that come from its inputs, so that another seed would give
// others. Any other may be the error's code. It finds out by running the trial with slightly other inputs.
Numbers numbers_from_inputs(const Trial& trial, const std::string& error, const Attempt& attempt);

}  // namespace lockstep
