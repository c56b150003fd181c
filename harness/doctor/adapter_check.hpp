#pragma once

#include <functional>
#include <string>

#include "harness/run/plan/plan.hpp"

namespace lockstep::doctor {

// Something that its protocol asks of an adapter.
struct Claim {
  std::string text;
  std::string problem;  // empty if it holds
};

using ClaimSink = std::function<void(const Claim&)>;

// Runs `steps` and reports the claim, which holds unless they throw. An optional claim that is unsupported
// holds, and is not reported.
bool try_claim(const ClaimSink& tell, const std::string& claim, const std::function<void()>& steps,
               bool is_optional = false);

// Tries the plan's adapter, and reports each claim in turn.
void check_adapter(const Plan& plan, Seconds timeout, const ClaimSink& tell);

}  // namespace lockstep::doctor
