#pragma once

#include "backends/bindings/binding.hpp"
#include "backends/bindings/survey.hpp"

namespace lockstep::runtime {

// What NVML says of a card, in the driver's names and units. Throws NoResult if it knows no such card.
cuda::Properties ask_nvml(const cuda::Card& card);

}  // namespace lockstep::runtime
