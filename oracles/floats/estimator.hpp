#pragma once

#include <array>
#include <optional>

#include "oracles/floats/formulas.hpp"
#include "oracles/floats/variant.hpp"

namespace lockstep {

struct Estimate {
  std::array<Doubles, 3> operands;  // as many as the operation has
  Doubles value;                    // before rounding
  Words key;                    // of the right result, or lanes::kUnsure for a float that MPFR must decide
  Tile<Conditions> conditions;  // only if they were asked for
};

// Turns values into keys, which are equal exactly when the values are the same. An integer is its own key,
// and a float's is the bits of its value as a double, with one pattern for all NaNs.
void make_keys(Words& values, Type type);

// The fast path for a float operation. What it decides is what MPFR would.
class Estimator {
 public:
  // Nothing, if only MPFR can decide this operation at these types.
  static std::optional<Estimator> find(const Variant& variant);

  void estimate(const std::array<const Bits*, 3>& operands, Estimate& out, bool with_conditions) const;

  // The same in stages: each operand, from its codes or from a run of them; then `value`; then the rest.
  void load(std::size_t operand, const Bits* codes, Estimate& out) const;
  void load_run(std::size_t operand, Bits first_code, Estimate& out) const;
  void compute(Estimate& out) const;
  void round(Estimate& out, bool with_conditions) const;

  [[nodiscard]] const Variant& variant() const { return variant_; }
  [[nodiscard]] bool is_approximate() const { return formula_->accuracy == Accuracy::Approximate; }

 private:
  Estimator(const Variant& variant, const Formula& formula) : variant_(variant), formula_(&formula) {}

  void round_to_float(Estimate& out) const;
  void round_to_integer(Estimate& out) const;

  Variant variant_;
  const Formula* formula_;
  lanes::Limits operand_limits_{variant_.type};
  lanes::Limits result_limits_{variant_.result_type};
};

}  // namespace lockstep
