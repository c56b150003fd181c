#pragma once

#include "oracles/causes/model_fitter.hpp"

namespace lockstep::causes {

// What an expression gets for a stored value. Nothing, if the mistake is not for such an input.
using Misread = std::function<std::optional<Bits>(const Input&, Bits)>;

// It affects every input that it is for, or one alone.
void propose_misread(ModelFitter& fitter, const Proposal& proposal, const Misread& misread);

}  // namespace lockstep::causes
