#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/core.h>

namespace lockstep {

// Bad usage, input or environment: something that the user can mend, as opposed to a finding.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace lockstep
