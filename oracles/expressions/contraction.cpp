#include "oracles/expressions/contraction.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/floats/variant.hpp"

namespace lockstep {
namespace {

bool is_named(const Expr& expr, std::string_view name) {
  return expr.operation != nullptr && expr.operation->name == name;
}

bool is_sum(const Expr& expr) { return is_named(expr, "add") || is_named(expr, "sub"); }

// Empty for what neither takes nor gives a type that has an fma.
std::string_view function_of(const Expr& expr) {
  static const Operation& fma = operation_named("fma");
  if (expr.operation == nullptr || !fma.serves(expr.type) || !fma.serves(operand_type(expr))) return "";
  return Variant(*expr.operation, operand_type(expr), expr.type).function;
}

// Its result is an operand but for the sign and the type, or can be.
bool is_transparent(const Expr& expr) {
  const std::string_view function = function_of(expr);
  return function == "cast" ? is_among(expr.operation->name, "cast cast_rn")
                            : is_among(function, "neg abs copysign min max fmin fmax clip select");
}

bool can_be_product(std::string_view function) { return is_among(function, "mul div ldexp fma add sub"); }

// An operation that names its rounding mode is never fused. Those that only hold a sum follow `add`.
bool may_be_fused(const Expr& expr, const Dialect& dialect) {
  const std::string_view function = function_of(expr);
  return (can_be_product(function) || is_among(function, "fdim mod_floor modf_fraction")) &&
         function == expr.operation->name &&
         dialect.promise(is_sum(expr) ? *expr.operation : operation_named("add"), expr.type, expr.type)
             .contracts;
}

// Of a node that can_be_product.
bool is_product(const Expr& expr, const Program& program) {
  const Expr& first = expr.operands.front();
  const Expr& last = expr.operands.back();
  if (is_sum(expr))
    return first.operation != nullptr || last.operation != nullptr || first.source == last.source;
  return is_named(expr, "mul") || (function_of(expr) == expr.operation->name && may_be_known(last, program));
}

void find_products(const Expr& expr, bool is_wanted, const Program& program, const Dialect& dialect,
                   std::vector<const Expr*>& found) {
  const bool is_arithmetic = can_be_product(function_of(expr));
  if (is_wanted && is_arithmetic && is_product(expr, program)) found.push_back(&expr);
  const bool wants = may_be_fused(expr, dialect) || (is_wanted && (is_arithmetic || is_transparent(expr)));
  for (const Expr& operand : expr.operands) find_products(operand, wants, program, dialect, found);
}

bool fits(Type type, double value) { return decode(type, round_to(type, value)) == value; }
bool is_regular(double value) { return std::isfinite(value) && value != 0; }
bool is_known_as(const Term& term, double size) { return term.may_be_known && std::fabs(term.value) == size; }

bool is_known_power_of_two(const Term& term) {
  int exponent = 0;
  return term.may_be_known && std::fabs(std::frexp(term.value, &exponent)) == 0.5;
}

Term with_sign_of(double factor, Term term) {
  if (!std::signbit(factor)) return term;
  term.value = -term.value;
  if (!term.unrounded) return term;
  term.unrounded->x = -term.unrounded->x;
  if (term.unrounded->addend) term.unrounded->addend = -*term.unrounded->addend;
  return term;
}

Expr negated(Expr expr, bool whether) { return whether ? call("neg", {std::move(expr)}) : std::move(expr); }

// Adds the ways to fuse `sum`, whose operands are settled.
void add_fused(const Expr& sum, std::vector<Expr>& trees) {
  for (const std::size_t side : {0, 1}) {
    bool is_negative = is_named(sum, "sub") && side == 1;
    const Expr* product = &sum.operands[side];
    bool is_unsigned = false;
    for (; is_named(*product, "neg") || is_named(*product, "abs"); product = product->operands.data()) {
      is_unsigned |= is_named(*product, "abs");
      if (!is_unsigned) is_negative = !is_negative;
    }
    if (!is_named(*product, "mul")) continue;
    const auto factor = [&](std::size_t n) {
      return is_unsigned ? call("abs", {product->operands[n]}) : product->operands[n];
    };
    trees.push_back(call("fma", {negated(factor(0), is_negative), factor(1),
                                 negated(sum.operands[1 - side], is_named(sum, "sub") && side == 0)}));
  }
}

// The tree itself comes first. It stops early once there are too many.
std::vector<Expr> ways_of(const Expr& tree, const Dialect& dialect) {
  std::vector<Expr> trees{tree};
  for (std::size_t n = 0; n < tree.operands.size(); ++n) {
    const std::vector<Expr> ways = ways_of(tree.operands[n], dialect);
    for (std::size_t way = 1, before = trees.size(); way < ways.size(); ++way) {
      for (std::size_t i = 0; i < before && trees.size() <= kMostContractions + 1; ++i) {
        trees.push_back(trees[i]);
        trees.back().operands[n] = ways[way];
      }
    }
  }
  if (is_sum(tree) && may_be_fused(tree, dialect)) {
    for (std::size_t i = 0, before = trees.size(); i < before; ++i) add_fused(Expr(trees[i]), trees);
  }
  return trees;
}

}  // namespace

std::optional<std::vector<Expr>> contractions_of(const Expr& tree, const Dialect& dialect) {
  if (size_of(tree) < 2) return std::vector<Expr>();
  std::vector<Expr> trees = ways_of(tree, dialect);
  trees.erase(trees.begin());
  return trees.size() > kMostContractions ? std::nullopt : std::optional(std::move(trees));
}

bool may_be_known(const Expr& expr, const Program& program) {
  return expr.operation != nullptr || !program.inputs[expr.source].is_in_memory();
}

std::vector<const Expr*> contractible_products(const Expr& tree, const Program& program,
                                               const Dialect& dialect, bool is_summed) {
  std::vector<const Expr*> found;
  is_summed = is_summed && is_float(tree.type) &&
              dialect.promise(operation_named("add"), tree.type, tree.type).contracts;
  find_products(tree, is_summed, program, dialect, found);
  return found;
}

Contractor::Contractor(const Expr& node, const Dialect& dialect, bool is_product)
    : type_(node.type),
      function_(function_of(node)),
      is_product_(is_product),
      fuses_(may_be_fused(node, dialect)),
      is_transparent_(is_transparent(node)) {}

// The node as a product, if it is one at this element.
Contractor::Pair Contractor::factors(std::span<const Term> operands) const {
  const Term& a = operands.front();
  const Term& last = operands.back();
  if (function_ == "mul" || (function_ == "fma" && is_known_as(last, 0))) return std::pair(a, operands[1]);
  if (function_ == "div" && is_known_power_of_two(last)) return std::pair(a, Term{1 / last.value});
  if (function_ == "ldexp" && last.may_be_known)
    return std::pair(a, Term{std::ldexp(1.0, static_cast<int>(last.value))});
  if (function_ == "add" ? a.value == last.value : function_ == "sub" && a.value == -last.value)
    return std::pair(a, Term{2});
  return std::nullopt;
}

// The node as a sum, likewise.
Contractor::Pair Contractor::summands(std::span<const Term> operands) const {
  const Term& a = operands.front();
  const Term& last = operands.back();
  if (function_ == "add") return std::pair(a, last);
  if (function_ == "sub" || (function_ == "fdim" && a.value > last.value))
    return std::pair(a, with_sign_of(-1, last));
  if (function_ == "modf_fraction") return std::pair(a, Term{-std::trunc(a.value), false});
  if (function_ == "mod_floor") {
    const double left = std::fmod(a.value, last.value);
    if (is_regular(left) && (left < 0) != (last.value < 0)) return std::pair(Term{left}, last);
  }
  if (function_ == "fma" && is_known_as(a, 1)) return std::pair(with_sign_of(a.value, operands[1]), last);
  if (function_ == "fma" && is_known_as(operands[1], 1))
    return std::pair(with_sign_of(operands[1].value, a), last);
  return std::nullopt;
}

// A narrowing cast moves the rounding: arithmetic on widened values is done in their own type instead.
std::optional<Unrounded> Contractor::passed_on(const Term& operand, double result) const {
  std::optional<Unrounded> form = operand.unrounded;
  if (!form) return form;
  if (function_ != "cast") {
    if (std::fabs(result) != std::fabs(operand.value)) return std::nullopt;
    return with_sign_of(std::signbit(result) == std::signbit(operand.value) ? 1 : -1, operand).unrounded;
  }
  if (size_of(type_) < size_of(form->type)) form->type = type_;
  return form->type == type_ || size_of(type_) > size_of(form->type) ? form : std::nullopt;
}

// ptxas folds a factor such as 0.5 or 4 into the multiplication before it.
std::optional<Unrounded> Contractor::scaled(const Term& operand, const Term& factor) const {
  if (is_known_as(factor, 1)) return with_sign_of(factor.value, operand).unrounded;
  if (!fuses_ || !operand.unrounded || operand.unrounded->addend || !is_known_power_of_two(factor))
    return std::nullopt;
  Unrounded form = *operand.unrounded;
  for (double* side : {&form.x, &form.y}) {
    const double product = *side * factor.value;
    if (product / factor.value != *side || !fits(form.type, product)) continue;
    *side = product;
    return form;
  }
  return std::nullopt;
}

std::optional<Unrounded> Contractor::summed(const Term& operand, const Term& addend) const {
  if (!fuses_ || !operand.unrounded || operand.unrounded->addend) return std::nullopt;
  return Unrounded{type_, operand.unrounded->x, operand.unrounded->y, addend.value};
}

void Contractor::append_forms(std::span<const Term> operands, double result,
                              std::vector<Unrounded>& forms) const {
  const auto offer = [&](const std::optional<Unrounded>& form) {
    if (form && is_regular(form->x) && is_regular(form->y) && fits(type_, form->x) && fits(type_, form->y) &&
        fits(type_, form->addend.value_or(0)))
      forms.push_back(*form);
  };
  if (is_transparent_) {
    for (const Term& operand : operands.first(function_ == "copysign" ? 1 : operands.size()))
      offer(passed_on(operand, result));
  }
  if (const Pair product = factors(operands)) {
    if (is_product_) offer(Unrounded{type_, product->first.value, product->second.value});
    for (const auto& [one, other] : {*product, std::pair(product->second, product->first)}) {
      offer(scaled(one, other));
      // LLVM writes 2 * x as x + x, and then fuses one of the two.
      const Term half = with_sign_of(other.value, one);
      if (is_known_as(other, 2)) offer(summed(half, half));
    }
  }
  if (const Pair sum = summands(operands)) {
    for (const auto& [one, other] : {*sum, std::pair(sum->second, sum->first)}) {
      offer(summed(one, other));
      if (is_known_as(other, 0)) offer(passed_on(one, result));
    }
  }
}

}  // namespace lockstep
