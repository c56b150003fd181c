#pragma once

#include <cstdint>
#include <string_view>

#include "oracles/condition.hpp"
#include "oracles/expressions/marks.hpp"

namespace lockstep {

// Combines values that a backend may take in any order and grouping, but for `compose`, whose order is fixed.
class Accumulator {
 public:
  struct Total {
    Bits bits = 0;
    Conditions conditions = 0;  // all that some order would meet
    Marks marks = 0;            // kOrderMatters, if orders may differ in their results
    bool is_of_negative_zeros = false;
  };

  // `combines` is an operation's. For "sub", every value but the first is taken away.
  Accumulator(std::string_view combines, Type type);

  void add(Bits value);

  // Of no values, it is the identity, or undefined where there is none.
  [[nodiscard]] Total total() const;

 private:
  enum class Kind : std::uint8_t { Add, Sub, Mul, Min, Max, ArgMin, ArgMax, And, Or, Xor, Compose };

  void add_integer(Bits value);
  void add_term(double value);
  void add_factor(double value);
  void compare(Bits value);
  [[nodiscard]] Total float_sum() const;
  [[nodiscard]] Total float_product() const;

  Kind kind_;
  Type type_;
  std::uint64_t count_ = 0;
  Bits bits_ = 0;
  std::uint64_t place_ = 0;  // of the best value so far
  Conditions conditions_ = 0;
  Marks marks_ = 0;

  // The extremes that any grouping can reach: the sums of each sign, or the products above and below 1.
  __uint128_t whole_up_ = 0;
  __uint128_t whole_down_ = 0;
  double up_ = 0;
  double down_ = 0;

  int lowest_bit_ = 2000;  // among terms
  double odd_part_ = 1;    // of the product
  double plain_ = 0;       // the infinities and NaNs among terms, or the product so far
  std::uint64_t negative_zeros_ = 0;
  std::uint64_t positive_zeros_ = 0;
};

}  // namespace lockstep
