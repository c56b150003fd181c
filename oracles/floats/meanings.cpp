#include "oracles/floats/meanings.hpp"

#include <algorithm>

#include "oracles/floats/estimator.hpp"
#include "oracles/floats/exact.hpp"

namespace lockstep {

void apply_to_floats(const Application& to) {
  const Variant variant(*to.operation, to.type, to.result_type);
  const ExactOracle oracle(variant);
  const auto ask_mpfr = [&](std::size_t i) {
    const ExactAnswer exact = oracle.answer({to.operands[0][i], to.operands[1][i], to.operands[2][i]});
    to.results[i] = exact.answer.bits;
    to.conditions[i] = exact.answer.conditions;
    if (!to.offsets.empty()) to.offsets[i] = exact.offset;
  };
  const std::optional<Estimator> fast =
      to.by_mpfr || !to.offsets.empty() ? std::nullopt : Estimator::find(variant);
  if (!fast) {
    for (std::size_t i = 0; i < to.results.size(); ++i) ask_mpfr(i);
    return;
  }
  std::array<Words, 3> tiles{};
  Estimate estimate;
  for (std::size_t first = 0; first < to.results.size(); first += kTile) {
    const std::size_t count = std::min(kTile, to.results.size() - first);
    for (std::size_t n = 0; n < variant.arity; ++n)
      std::copy_n(to.operands.at(n) + first, count, tiles.at(n).begin());
    fast->estimate({tiles[0].data(), tiles[1].data(), tiles[2].data()}, estimate, true);
    for (std::size_t i = 0; i < count; ++i) {
      const Bits key = estimate.key[i];
      to.results[first + i] = is_float(to.result_type) ? round_to(to.result_type, lanes::real(key)) : key;
      to.conditions[first + i] = estimate.conditions[i];
      if (is_float(to.result_type) && key == lanes::kUnsure) ask_mpfr(first + i);
    }
  }
}

}  // namespace lockstep
