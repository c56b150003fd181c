#pragma once

#include <string>
#include <vector>

namespace lockstep::cuda {

// A CUDA version as the driver writes it: 12080 is 12.8.
using Version = int;

std::string version_text(Version version);

struct Card {
  int ordinal = 0;
  std::string name;
  std::string uuid;
  int arch = 0;        // compute capability, as 90 for 9.0
  Version driver = 0;  // the newest CUDA that its driver knows
};

struct Survey {
  std::vector<Card> cards;
  std::string why_none;
};

// Asks the driver at `libcuda`, or the system's if that is empty. Having no driver or no card is an answer;
// a driver that is there and fails is an Error.
Survey survey(const std::string& libcuda);

}  // namespace lockstep::cuda
