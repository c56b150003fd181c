#pragma once

#include <array>

#include "oracles/floats/lanes.hpp"
#include "oracles/floats/variant.hpp"

namespace lockstep {

struct ExactAnswer {
  Answer answer;
  // The real result less the rounded one, in ULP of the latter. Past the largest finite value it is counted
  // from where the next would be, and it is infinite if the real result is.
  double offset = 0;
};

// The last word on a float operation: MPFR's.
class ExactOracle {
 public:
  explicit ExactOracle(const Variant& variant);

  [[nodiscard]] ExactAnswer answer(const std::array<Bits, 3>& operands) const;

 private:
  Variant variant_;
  std::size_t row_;
  lanes::Limits limits_{variant_.type};
};

}  // namespace lockstep
