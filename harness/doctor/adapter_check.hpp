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

using Teller = std::function<void(const Claim&)>;

// Tells of a claim, which holds unless `steps` throw. An optional one that is unsupported holds untold.
bool try_claim(const Teller& tell, const std::string& claim, const std::function<void()>& steps,
               bool is_optional = false);

// Tries the plan's adapter, and tells of each claim in turn.
void check_adapter(const Plan& plan, Seconds timeout, const Teller& tell);

}  // namespace lockstep::doctor
