// Mistakes between the operations of a tree, and errors that can only be bounded.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "oracles/causes/model_fitter.hpp"
#include "oracles/expressions/contraction.hpp"
#include "oracles/expressions/tolerance.hpp"
#include "oracles/floats/format.hpp"
#include "program/text.hpp"

namespace lockstep::causes {
namespace {

// What a node becomes, if it is of the kind.
using Rule = std::optional<Expr> (*)(const Expr&);

bool is_named(const Expr& expr, std::string_view names) {
  return expr.operation != nullptr && is_among(expr.operation->name, names);
}
bool is_in(const Nodes& nodes, const Expr& node) { return std::ranges::count(nodes, &node) != 0; }
bool always(const Expr& /*node*/) { return true; }

std::optional<Expr> without_inner_cast(const Expr& node) {
  if (!is_named(node, "cast") || !is_named(node.operands[0], "cast")) return std::nullopt;
  return cast_to(node.type, node.operands[0].operands[0]);
}

template <std::size_t Side, bool Crossed>
std::optional<Expr> regrouped(const Expr& node) {
  if (!is_float(node.type) || !is_named(node, "add sub mul")) return std::nullopt;
  const Expr& inner = node.operands[Side];
  const bool sums = !is_named(node, "mul");
  if (!is_named(inner, sums ? "add sub" : "mul")) return std::nullopt;
  const auto term = [](const Expr& value, bool is_negated) {
    return is_negated ? node_of(operation_named("neg"), value.type, {value}) : value;
  };
  const bool subtracts_inner = is_named(node, "sub") && Side == 1;
  const std::array terms{term(inner.operands[0], subtracts_inner),
                         term(inner.operands[1], subtracts_inner != is_named(inner, "sub"))};
  const Operation& operation = operation_named(sums ? "add" : "mul");
  const Expr pair =
      node_of(operation, node.type,
              {terms[Crossed ? 0 : 1], term(node.operands[1 - Side], is_named(node, "sub") && Side == 0)});
  return node_of(operation, node.type, {terms[Crossed ? 1 : 0], pair});
}

Expr rewritten(const Expr& expr, const Nodes& group, Rule rule) {
  Expr copy{expr.type, expr.operation, {}, expr.source, expr.component};
  for (const Expr& operand : expr.operands) copy.operands.push_back(rewritten(operand, group, rule));
  return is_in(group, expr) ? rule(copy).value_or(copy) : copy;
}

void propose_rule(ModelFitter& fitter, std::string_view id, const std::string& form, Rule rule) {
  Nodes nodes = nodes_of(fitter);
  std::erase_if(nodes, [&](const Expr* node) { return !rule(*node); });
  for (const Nodes& group : groups_of(nodes, always)) {
    fitter.propose({id, form, form + place_of(group, fitter)},
                   {.rewrite = [&](const Expr& tree) { return rewritten(tree, group, rule); }});
  }
}

void propose_contractions(ModelFitter& fitter) {
  const Dialect fusing{.rules = {{.effect = DialectRule::Effect::Contracted}}};
  for (const Expr* tree : fitter.trees()) {
    for (const Expr& fused : contractions_of(*tree, fusing).value_or(std::vector<Expr>())) {
      fitter.propose({"contraction", "", "it is computed as " + to_text(fused, fitter.program())},
                     {.rewrite = [&](const Expr& one) { return &one == tree ? fused : one; }});
    }
  }
}

// The type that C's promotions, or a register, would leave a value in.
Type wide_type(Type type) {
  if (is_float(type)) return size_of(type) < 4 ? Type::F32 : Type::F64;
  if (size_of(type) < 4) return Type::I32;
  return is_signed_integer(type) ? Type::I64 : Type::U64;
}

// Some nodes leave their results wide, and some operations take them so.
struct Widening {
  const Nodes& givers;
  std::string_view takers;  // empty for all

  [[nodiscard]] bool takes(const Expr& node) const {
    return node.operation != nullptr && (takers.empty() || is_named(node, takers)) &&
           node.operation->serves(wide_type(operand_type(node))) &&
           std::ranges::any_of(node.operands, [&](const Expr& one) {
             return is_in(givers, one) && one.type == operand_type(node);
           });
  }

  [[nodiscard]] Expr on_wide_operands(const Expr& node) const {
    const Type type = operand_type(node);
    std::vector<Expr> operands;
    for (const Expr& operand : node.operands)
      operands.push_back(operand.type == type ? wide(operand) : usual(operand));
    const bool converts = node.operation->signature == Signature::Conversion;
    return node_of(*node.operation, converts ? node.type : result_type_of(*node.operation, wide_type(type)),
                   std::move(operands));
  }

  [[nodiscard]] Expr wide(const Expr& expr) const {
    if (!is_in(givers, expr)) return cast_to(wide_type(expr.type), usual(expr));
    if (expr.operation == nullptr) return {.type = wide_type(expr.type), .source = expr.source};
    return is_named(expr, "cast") ? cast_to(wide_type(expr.type), usual(expr.operands[0]))
                                  : on_wide_operands(expr);
  }

  [[nodiscard]] Expr usual(const Expr& expr) const {
    if (takes(expr)) return cast_to(expr.type, on_wide_operands(expr));
    Expr copy{expr.type, expr.operation, {}, expr.source, expr.component};
    for (const Expr& operand : expr.operands) copy.operands.push_back(usual(operand));
    return copy;
  }
};

void propose_widenings(ModelFitter& fitter) {
  Nodes nodes = nodes_of(fitter);
  std::erase_if(nodes, [&](const Expr* node) {
    return is_in(fitter.trees(), *node) || size_of(node->type) == 8 || node->type == Type::Bool ||
           !is_named(*node,
                     "add sub mul neg abs not shl pow div_trunc div_floor add_wrap sub_wrap mul_wrap "
                     "abs_diff div fma sqrt rcp cast");
  });
  constexpr std::string_view kBlindToWidth =
      "cast cast_sat add sub mul neg abs sign div_trunc div_floor rem_trunc mod_floor shr eq ne lt le gt ge "
      "min max clip "
      "select avg_floor avg_ceil abs_diff gcd div fma sqrt rcp floor ceil trunc rint fmin fmax";
  std::vector<Nodes> groups = groups_of(nodes, always);
  Nodes indices;
  for (const Expr* node : nodes_of(fitter)) {
    for (const Expr& leaf : node->operands) {
      if (leaf.operation == nullptr && fitter.program().inputs[leaf.source].form == Form::Index &&
          size_of(leaf.type) < 8)
        indices.push_back(&leaf);
    }
  }
  for (std::size_t n = 0, without = groups.size(); n <= without && !indices.empty(); ++n) {
    Nodes group = n < without ? groups[n] : Nodes();
    group.insert(group.end(), indices.begin(), indices.end());
    groups.push_back(std::move(group));
  }
  for (const std::string_view takers : {kBlindToWidth, std::string_view("cast"), std::string_view()}) {
    for (const Nodes& group : groups) {
      fitter.propose(
          Proposal{"intermediate-too-wide", std::string(takers),
                   "the result stays in " + name_of(wide_type(group[0]->type)) + place_of(group, fitter)}
              .assuming(size_of(group[0]->type) < 4 ? 0 : 1),
          {.rewrite = [&](const Expr& tree) { return Widening{group, takers}.usual(tree); }});
    }
  }
}

// An operation that sees one operand as it would be if a negation in 32 bits had made it.
struct Misreading {
  const Expr* node;
  std::size_t operand;
};

// A compiler takes the sign of a widened value in the type that it came from.
Type type_before_widening(const Expr& node) {
  const bool widens = is_named(node, "cast") && is_signed_integer(node.operands[0].type) &&
                      size_of(node.operands[0].type) < size_of(node.type);
  return widens ? type_before_widening(node.operands[0]) : node.type;
}

std::vector<Misreading> misreadings_in(const ModelFitter& fitter) {
  std::vector<Misreading> all;
  for (const Expr* node : nodes_of(fitter)) {
    if (!is_named(*node,
                  "cast sign div_trunc div_floor rem_trunc mod_floor shr mul_hi eq ne lt le gt ge min max"))
      continue;
    for (std::size_t n = 0; n < node->operands.size(); ++n) {
      const Expr& one = node->operands[n];
      if ((one.type == Type::I8 || one.type == Type::I16) &&
          (one.operation != nullptr || fitter.program().inputs[one.source].form == Form::Index))
        all.push_back({node, n});
    }
  }
  return all;
}

void propose_misreadings(ModelFitter& fitter, const std::vector<Misreading>& chosen) {
  std::map<const Expr*, std::vector<std::string>> operands;
  for (const auto& [node, n] : chosen) {
    std::vector<std::string>& texts = operands[node];
    while (texts.size() < node->operands.size()) texts.push_back("i32(" + name_of_input(texts.size()) + ')');
    texts[n] = "neg(i32(neg(" + name_of_input(n) + ")))";
  }
  // A sign is found by two comparisons, or by one and a shift.
  const bool has_sign =
      std::ranges::any_of(chosen, [](const Misreading& one) { return is_named(*one.node, "sign"); });
  const bool negates =
      std::ranges::any_of(nodes_of(fitter), [](const Expr* node) { return is_named(*node, "neg abs sub"); });
  for (const bool shifts : {false, true}) {
    std::map<const Expr*, Formula> formulas;
    Mistake mistake;
    Nodes nodes;
    for (const auto& [node, texts] : operands) {
      std::string form = is_named(*node, "mul_hi") ? "R(shr(mul(@), W))" : "R(op(@))";
      if (shifts && is_named(*node, "sign"))
        form = fmt::format("R(add(i32(gt(@, 0)), shr(@, {})))",
                           width_of(type_before_widening(node->operands[0])) - 1);
      formulas[node] = formula_for(replace_all(form, "@", join(texts, ", ")), *node, Type::I32).value();
      mistake.formulas[node] = &formulas[node];
      nodes.push_back(node);
    }
    if (has_sign || !shifts)
      fitter.propose(
          Proposal{"negation-not-wrapped", "", "it is taken so" + place_of(nodes, fitter)}.assuming(
              negates ? -2 : 2),
          mistake);
  }
}

// A compiler makes a negation of many things, and only some of the operations that follow are misled.
void propose_unwrapped_negations(ModelFitter& fitter) {
  if (!fitter.wants({"negation-not-wrapped"})) return;
  const std::vector<Misreading> all = misreadings_in(fitter);
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) propose_misreadings(fitter, {all[j], all[i]});
  }
  if (all.size() > 2) propose_misreadings(fitter, all);
}

// A wrong float, and the outermost operation that gave it.
struct Inexact {
  const ModelFitter& fitter;
  const Value& value;
  const Expr& node = fitter.program().outputs[value.output].components[value.component];
  double right = decode(value.type, value.right);
  double got = decode(value.type, value.bits);

  [[nodiscard]] double operand(std::size_t n) const {
    return decode(node.operands[n].type, fitter.value_of(node.operands[n], value.element));
  }
  [[nodiscard]] bool is_within(double ulp) const {
    return admits({.bits = value.right, .ulp = ulp}, value.type, value.bits);
  }

  [[nodiscard]] bool overflows_early() const {
    return node.operation != nullptr && std::isfinite(right) && got == std::copysign(INFINITY, right) &&
           std::fabs(right) >= decode(value.type, format_of(value.type).largest) * (1 - 0x1p-10) &&
           size_of(value.type) >= 4;
  }

  [[nodiscard]] bool divides_roughly() const {
    if (is_named(node, "div div_rn rcp rcp_rn")) {
      // div.approx takes a reciprocal that it has flushed.
      const bool vanishes = value.type == Type::F32 && std::fabs(operand(node.operands.size() - 1)) > 0x1p126;
      return is_within(2) || overflows_early() ||
             (vanishes && (got == 0 || (std::isnan(got) && std::isinf(operand(0)))));
    }
    if (!is_named(node, "div_floor div_trunc")) return false;
    const double quotient = operand(0) / operand(1);
    const double error = 2 * ulp_of(value.type, round_to(value.type, quotient));
    const auto whole = [&](double x) { return is_named(node, "div_floor") ? std::floor(x) : std::trunc(x); };
    return got != right && got == std::floor(got) && got >= whole(quotient - error) &&
           got <= whole(quotient + error);
  }

  // By the bounds of CUDA's intrinsics, with a little to spare.
  [[nodiscard]] bool is_fast_function() const {
    if (value.type != Type::F32 || !std::isfinite(right)) return false;
    if (is_named(node, "sqrt sqrt_rn rsqrt_rn")) return is_within(2);
    if (is_named(node, "tanh")) return std::fabs(got - right) <= std::fabs(right) * 0x1p-11;
    if (is_named(node, "exp exp10")) return is_within(3 + (3 * std::min(std::fabs(operand(0)), 128.0)));
    if (is_named(node, "pow"))
      return right != 0 &&
             is_within(8 +
                       (4 * std::min(std::fabs(operand(1)) + std::fabs(std::log2(std::fabs(right))), 512.0)));
    // An absolute error leaves no digits far below itself.
    const bool is_coarse =
        got == 0 || std::fabs(got) >= 0x1p-26 || std::fabs(got - right) <= std::fabs(right) / 2;
    if (is_named(node, "log log2 log10"))
      return is_within(4) || (is_coarse && std::fabs(got - right) <= 0x1p-21);
    return is_named(node, "sin cos sincos_sin sincos_cos") && is_coarse && std::fabs(got) <= 1 &&
           std::fabs(got - right) <= 0x1p-21 * std::max(1.0, std::fabs(operand(0)));
  }
};

void propose_bound(ModelFitter& fitter, const Proposal& proposal, bool (Inexact::*holds)() const) {
  fitter.propose_each(proposal, [&](const Value& value) {
    if (!value.is_wrong) return Fit::Yes;
    if (!is_float(value.type) || !(Inexact{fitter, value}.*holds)()) return Fit::No;
    // Far from zero a fast sine may be anything.
    const Inexact error{fitter, value};
    return is_named(error.node, "sin cos sincos_sin sincos_cos") && std::fabs(error.operand(0)) > 0x1p10
               ? Fit::Open
               : Fit::Yes;
  });
}

}  // namespace

void propose_rewrites(ModelFitter& fitter) {
  propose_rule(fitter, "cast-dropped", "the inner cast is left out", without_inner_cast);
  propose_rule(fitter, "reassociated", "(x y) z is computed as x (y z)", regrouped<0, false>);
  propose_rule(fitter, "reassociated", "(x y) z is computed as y (x z)", regrouped<0, true>);
  propose_rule(fitter, "reassociated", "x (y z) is computed as (x y) z", regrouped<1, true>);
  propose_rule(fitter, "reassociated", "x (y z) is computed as (x z) y", regrouped<1, false>);
  propose_contractions(fitter);
  propose_unwrapped_negations(fitter);
  propose_widenings(fitter);
}

void propose_bounds(ModelFitter& fitter) {
  if (!fitter.is_by_element()) return;
  propose_bound(
      fitter,
      Proposal{"overflows-early", "each infinity stands for a result within 0.1% of the largest"}.assuming(1),
      &Inexact::overflows_early);
  propose_bound(
      fitter,
      {"approximate-division", "each quotient is as div.approx or div.full may give it", "", Claim::Bounded},
      &Inexact::divides_roughly);
  propose_bound(
      fitter,
      {"approximate-function", "each result is within the bound of the fast intrinsic", "", Claim::Bounded},
      &Inexact::is_fast_function);
}

}  // namespace lockstep::causes
