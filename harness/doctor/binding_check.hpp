#pragma once

#include "backends/adapters/adapter_backend.hpp"
#include "harness/doctor/adapter_check.hpp"

namespace lockstep::doctor {

// Tries a binding's adapter against docs/binding-protocol.md. What needs a card is left out if it has none.
void check_binding(const adapters::Target& target, Seconds timeout, const ClaimSink& tell);

}  // namespace lockstep::doctor
