#pragma once

#include <optional>
#include <span>

#include "engine/case.hpp"
#include "formats/expectations/expectations.hpp"
#include "reports/result.hpp"

namespace lockstep {

// What these runs lacked, and what the earlier record says of the cases that they did not try.
Gaps gaps_in(std::span<const Report> reports, const std::optional<Gaps>& earlier,
             std::span<const Case> catalogue);

}  // namespace lockstep
