#pragma once

#include <optional>
#include <span>

#include "oracles/known/expectations.hpp"
#include "reports/result.hpp"
#include "suites/case.hpp"

namespace lockstep {

// What these runs lacked, and what the earlier record says of the cases that they did not try.
Gaps gaps_in(std::span<const Report> reports, const std::optional<Gaps>& earlier,
             std::span<const Case> catalogue);

}  // namespace lockstep
