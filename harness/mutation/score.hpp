#pragma once

#include <cstddef>
#include <string>

#include "harness/mutation/campaign.hpp"

namespace lockstep::mutation {

// The mutation score of one target.
struct Score {
  std::size_t caught = 0;
  std::size_t uncaught = 0;  // missed or broken
  std::size_t not_run = 0;
  std::size_t modelled = 0;  // of those caught, as are the next two
  std::size_t right = 0;
  std::size_t wrong = 0;

  void add(const Finding& finding);

  [[nodiscard]] bool passes() const;
  [[nodiscard]] std::string text() const;
};

// One line, and then the failure itself if it is not as it should be.
std::string finding_text(const Finding& finding);

}  // namespace lockstep::mutation
