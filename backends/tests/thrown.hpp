#pragma once

#include <optional>
#include <string>

#include "backends/backend.hpp"
#include "base/error.hpp"

namespace lockstep {

// The message of the Error that `work` throws.
std::string error_of(const auto& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "(accepted)";
}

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
