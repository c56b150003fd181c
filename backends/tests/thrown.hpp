#pragma once

#include <optional>

#include "backends/backend.hpp"
#include "base/tests/refusal.hpp"

namespace lockstep {

// The kind of the NoResult that `work` throws.
std::optional<NoResult::Kind> no_result_of(const auto& work) {
  try {
    work();
  } catch (const NoResult& failure) {
    return failure.kind;
  }
  return std::nullopt;
}

}  // namespace lockstep
