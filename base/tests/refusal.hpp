#pragma once

#include <string>

#include "base/error.hpp"

namespace lockstep {

// The message of the Error that `work` throws.
std::string refusal_of(const auto& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace lockstep
