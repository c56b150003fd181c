#include "engine/cases/lengths.hpp"

#include <numeric>

namespace lockstep {
namespace {

Lengths twenty() {
  return {0, 1, 2, 3, 5, 17, 31, 32, 33, 127, 128, 129, 255, 257, 300, 1023, 1025, 4096, 4097, 16385};
}

}  // namespace

Lengths every_length(const Check& check) {
  if (check.context().budget.compiles_each_shape) return twenty();
  Lengths lengths(301);
  std::iota(lengths.begin(), lengths.end(), 0);
  for (std::uint64_t power = 512; power <= 1U << 16U; power *= 2)
    lengths.insert(lengths.end(), {power - 1, power, power + 1});
  return lengths;
}

Lengths chosen_lengths(bool each_costs_a_compile) {
  return each_costs_a_compile ? Lengths{3, 129, 16385} : twenty();
}

}  // namespace lockstep
