#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "oracles/values/value_range.hpp"

namespace lockstep {

// All that a fold may give, in any order and grouping, of values that each lie in an interval. Partial
// results may be held in a wider type. docs/statements.md derives the bounds.
class FoldBounds {
 public:
  // As for an Accumulator. If the backend `flushes`, it may take any subnormal value for a zero.
  FoldBounds(std::string_view combines, Type type, bool flushes);

  void add(ValueRange range);

  // Of one value at least. None, if nothing is known: a partial result may overflow, for instance.
  [[nodiscard]] std::vector<ValueRange> total() const;

 private:
  using Real = long double;

  void add_term(const ValueRange& range, bool is_negated);
  void add_factor(const ValueRange& range);
  void add_extreme(const ValueRange& range);
  [[nodiscard]] std::vector<ValueRange> float_sum() const;
  [[nodiscard]] std::vector<ValueRange> integer_sum() const;
  [[nodiscard]] std::vector<ValueRange> product() const;
  [[nodiscard]] std::vector<ValueRange> places_of_the_best() const;
  [[nodiscard]] std::vector<ValueRange> between(Real low, Real high) const;

  std::string_view combines_;
  Type type_;
  bool flushes_;
  std::uint64_t count_ = 0;
  bool is_unknown_ = false;

  // The ends of the real result; of a product, those of its size.
  Real low_ = 0;
  Real high_ = 0;
  // The extremes that any grouping can reach: the sums of each sign, or the products above and below 1.
  Real up_ = 0;
  Real down_ = 0;
  std::uint64_t roundings_ = 0;  // values that may make an operation round
  double special_ = 0;           // the infinities and NaNs among terms; among factors also zeros and signs

  ValueRange best_;
  std::vector<ValueRange> all_;  // for argmin and argmax
};

}  // namespace lockstep
