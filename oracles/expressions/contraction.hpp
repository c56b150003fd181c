#pragma once

#include <optional>
#include <span>
#include <vector>

#include "oracles/expressions/dialect.hpp"
#include "program/program.hpp"

// A compiler that contracts uses a product before it is rounded. docs/dialects.md says where it may.
namespace lockstep {

inline constexpr std::size_t kMostContractions = 256;

// The trees that fuse products with the sums that take them directly or negated, for showing to a reader.
// Nothing, if there are more than kMostContractions.
std::optional<std::vector<Expr>> contractions_of(const Expr& tree, const Dialect& dialect);

// Whether a compiler might work out its value. Only what is read from memory is beyond any.
bool may_be_known(const Expr& expr, const Program& program);

// The nodes that are products, or that a compiler may turn into products, and that may reach an operation
// unrounded: directly, or through others that a compiler can drop. If the tree `is_summed`, a sum beyond it
// counts.
std::vector<const Expr*> contractible_products(const Expr& tree, const Program& program,
                                               const Dialect& dialect, bool is_summed = false);

// What a value was before it was rounded to `type`: x * y, plus the addend if there is one.
struct Unrounded {
  Type type = Type::F32;
  double x = 0;
  double y = 0;
  std::optional<double> addend;

  auto operator<=>(const Unrounded&) const = default;
};

// One operand at one element.
struct Term {
  double value = 0;
  bool may_be_known = true;
  std::optional<Unrounded> unrounded;
};

// What contraction can make of one node.
class Contractor {
 public:
  // `is_product` says whether the node is one of contractible_products.
  Contractor(const Expr& node, const Dialect& dialect, bool is_product);

  // Appends what the node's result may have been rounded from, at an element where it is usually `result`.
  // One that has the node's type may round to another value, which is right too. The others stand for
  // `result`.
  void append_forms(std::span<const Term> operands, double result, std::vector<Unrounded>& forms) const;

 private:
  using Pair = std::optional<std::pair<Term, Term>>;

  [[nodiscard]] Pair factors(std::span<const Term> operands) const;
  [[nodiscard]] Pair summands(std::span<const Term> operands) const;
  [[nodiscard]] std::optional<Unrounded> passed_on(const Term& operand, double result) const;
  [[nodiscard]] std::optional<Unrounded> scaled(const Term& operand, const Term& factor) const;
  [[nodiscard]] std::optional<Unrounded> summed(const Term& operand, const Term& addend) const;

  Type type_;
  std::string_view function_;  // the operation, less any rounding mode
  bool is_product_;
  bool fuses_;
  bool is_transparent_;
};

}  // namespace lockstep
