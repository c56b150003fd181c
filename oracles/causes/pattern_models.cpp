// Mistakes that replace several operations of a tree at once. A pattern is an expression in which a, b and c
// stand for any subtrees, a number for a constant of that value, and x|y for either operation. What replaces
// it is a formula over a, b and c, in which `op` is the pattern's outermost operation.

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.hpp"
#include "oracles/causes/rows.hpp"
#include "oracles/floats/format.hpp"
#include "program/text.hpp"

namespace lockstep::causes {
namespace {

struct Rewrite {
  std::string_view id;
  std::string_view patterns;  // with "; " between them
  std::string_view formula;
  double cost = 0;
  bool (*holds)(Types) = any;  // of a's type and the result's
};

constexpr std::string_view kUnsafe = "unsafe-simplification";

// DIV, REM and CMP stand for any division, remainder and comparison.
constexpr auto kRewrites = std::to_array<Rewrite>({
    {kUnsafe,
     "sub(a, a); add(a, neg(a)); mul(a, 0); DIV(0, a); REM(a, a); REM(mul(a, b), b); ne(a, a); lt(abs(a), "
     "0); lt(mul(a, a), 0)",
     "0"},
    {kUnsafe, "DIV(a, a); mul(a, rcp(a)); eq|le|ge(a, a); ge(abs(a), 0); ge(mul(a, a), 0)", "1"},
    {kUnsafe,
     "DIV(mul(a, b), b); mul(DIV(a, b), b); sub(add(a, b), b); add(sub(a, b), b); sub(b, sub(b, a)); "
     "rcp(rcp(a)); "
     "div(1, div(1, a)); shr(shl(a, b), b); shl(shr(a, b), b); mul(sqrt(a), sqrt(a)); pow(sqrt(a), 2); "
     "sqrt(mul(a, a))",
     "a"},
    {kUnsafe,
     "exp(log(a)); log(exp(a)); exp2(log2(a)); log2(exp2(a)); expm1(log1p(a)); log1p(expm1(a)); "
     "sin(asin(a)); "
     "asin(sin(a)); cos(acos(a)); acos(cos(a)); tan(atan(a)); atan(tan(a)); tanh(atanh(a)); atanh(tanh(a)); "
     "sinh(asinh(a)); asinh(sinh(a)); cosh(acosh(a)); acosh(cosh(a))",
     "a"},
    {kUnsafe, "sqrt(mul(a, a)); sqrt(pow(a, 2))", "abs(a)"},
    {kUnsafe, "pow(pow(a, b), c)", "pow(a, mul(b, c))"},
    {kUnsafe, "log(pow(a, b))", "mul(b, log(a))"},
    {kUnsafe, "log(mul(a, b))", "add(log(a), log(b))"},
    {kUnsafe, "add(log(a), log(b))", "log(mul(a, b))"},
    {kUnsafe, "sub(log(a), log(b))", "log(div(a, b))"},
    {kUnsafe, "mul(exp(a), exp(b))", "exp(add(a, b))"},
    {kUnsafe, "div(exp(a), exp(b))", "exp(sub(a, b))"},
    {kUnsafe, "mul(sqrt(a), sqrt(b))", "sqrt(mul(a, b))"},
    {kUnsafe, "div(a, sqrt(b))", "mul(a, rsqrt(b))", 1},
    {kUnsafe, "div(a, exp(b))", "mul(a, exp(neg(b)))"},
    {kUnsafe, "DIV(DIV(a, b), c)", "op(a, mul(b, c))"},
    {kUnsafe, "div(a, div(b, c))", "div(mul(a, c), b)"},
    {kUnsafe, "DIV(mul(a, b), c)", "mul(a, op(b, c))", 1},
    {kUnsafe, "DIV|REM(add(a, b), c)", "add(op(a, c), op(b, c))", 2},
    {kUnsafe, "DIV(add(mul(a, c), b), c)", "add(a, op(b, c))"},
    {kUnsafe, "REM(add(mul(a, c), b), c)", "op(b, c)"},
    {kUnsafe, "REM(REM(a, b), c)", "op(a, c)"},
    {kUnsafe, "DIV|REM(neg(a), b)", "neg(op(a, b))", 2},
    {kUnsafe, "neg(sub(a, b))", "sub(b, a)", 1},
    {kUnsafe, "add(mul(a, c), mul(b, c))", "mul(add(a, b), c)", 1},
    {kUnsafe, "mul(add(a, b), c)", "add(mul(a, c), mul(b, c))", 1},
    {kUnsafe, "CMP(add(a, b), a)", "op(b, 0)"},
    {kUnsafe, "CMP(a, add(a, b))", "op(0, b)"},
    {kUnsafe, "CMP(sub(a, b), a)", "op(0, b)"},
    {kUnsafe, "CMP(sub(a, b), 0); CMP(add(a, c), add(b, c)); CMP(mul(a, c), mul(b, c)); CMP(neg(b), neg(a))",
     "op(a, b)"},
    {kUnsafe, "CMP(add(a, b), c)", "op(a, sub(c, b))", 1},
    {kUnsafe, "CMP(sub(a, b), c)", "op(a, add(c, b))", 1},
    {kUnsafe, "CMP(neg(a), b)", "op(neg(b), a)", 1},
    {"clamp-order", "min(max(a, b), c)", "max(min(a, c), b)", 1},
    {"division-biased", "neg(div_floor(neg(a), b)); neg(div_floor(a, neg(b)))",
     "div_trunc(sub(add(a, b), 1), b)"},
    {"division-biased", "neg(div_floor(neg(a), b)); neg(div_floor(a, neg(b)))",
     "div_floor(sub(add(a, b), 1), b)", 1},
    {"bool-arithmetic", "add(cast(a), cast(b))", "R(or(a, b))", 0, from_bool},
    {"bool-arithmetic", "add|sub(cast(a), cast(b))", "R(ne(a, b))", 1, from_bool},
    {"bool-arithmetic", "cast(add(a, b))", "add(R(a), R(b))", 0, from_bool},
    {"bool-arithmetic", "cast(not(a))", "not(R(a))", 0, from_bool},
    {"bool-arithmetic", "neg(cast(a))", "R(a)", 1, from_bool},
});

struct Pattern {
  std::string word;  // for an operation, the names that it may have
  std::vector<Pattern> operands;
};

Pattern read_pattern(std::string_view& rest) {
  rest.remove_prefix(rest.find_first_not_of("(,; "));
  Pattern pattern{replace_all(std::string(rest.substr(0, rest.find_first_of("(,)"))), "|", " ")};
  rest.remove_prefix(pattern.word.size());
  for (const auto& [group, names] : {std::pair{"DIV", "div div_trunc div_floor"},
                                     {"REM", "rem_trunc mod_floor"},
                                     {"CMP", "eq ne lt le gt ge"}})
    pattern.word = replace_all(pattern.word, group, names);
  if (!rest.starts_with('(')) return pattern;
  while (!rest.starts_with(')')) pattern.operands.push_back(read_pattern(rest));
  rest.remove_prefix(1);
  return pattern;
}

std::vector<std::pair<const Rewrite*, Pattern>> read_patterns() {
  std::vector<std::pair<const Rewrite*, Pattern>> all;
  for (const Rewrite& rewrite : kRewrites) {
    for (std::string_view rest = rewrite.patterns; !rest.empty();)
      all.emplace_back(&rewrite, read_pattern(rest));
  }
  return all;
}

class Matcher {
 public:
  using Bound = std::array<const Expr*, 3>;

  explicit Matcher(const ModelFitter& fitter) : fitter_(fitter) {}

  // Every way to match that agrees with what is bound so far.
  [[nodiscard]] std::vector<Bound> matches(const Pattern& pattern, const Expr& expr, Bound bound = {}) const {
    if (is_among(pattern.word, "a b c")) {
      const Expr*& slot = bound.at(static_cast<std::size_t>(pattern.word[0] - 'a'));
      if (slot == nullptr) slot = &expr;
      return are_same(*slot, expr) ? std::vector{bound} : std::vector<Bound>();
    }
    if (pattern.operands.empty())
      return constant_of(expr) == std::strtod(pattern.word.c_str(), nullptr) ? std::vector{bound}
                                                                             : std::vector<Bound>();
    if (expr.operation == nullptr || !is_among(expr.operation->name, pattern.word)) return {};
    if (pattern.operands.size() == 1) return matches(pattern.operands[0], expr.operands[0], bound);
    std::vector<Bound> all;
    for (std::size_t first = 0; first < (is_among(expr.operation->name, "add mul min max eq ne") ? 2U : 1U);
         ++first) {
      for (const Bound& left : matches(pattern.operands[0], expr.operands[first], bound))
        std::ranges::copy(matches(pattern.operands[1], expr.operands[1 - first], left),
                          std::back_inserter(all));
    }
    return all;
  }

 private:
  [[nodiscard]] std::optional<double> constant_of(const Expr& expr) const {
    if (expr.operation != nullptr) return std::nullopt;
    const Form form = fitter_.input(expr.source).form;
    if (form != Form::Literal && form != Form::Scalar) return std::nullopt;
    return decode(Type::F64, converted(expr.type, Type::F64, fitter_.loaded(expr.source, 0, 0)));
  }

  [[nodiscard]] bool are_same(const Expr& one, const Expr& other) const {
    if (one.type != other.type || one.operation != other.operation) return false;
    if (one.operation == nullptr)
      return (one.source == other.source && one.component == other.component) ||
             (constant_of(one) && constant_of(one) == constant_of(other));
    return std::ranges::equal(one.operands, other.operands,
                              [&](const Expr& x, const Expr& y) { return are_same(x, y); });
  }

  const ModelFitter& fitter_;
};

void propose_rewrite(ModelFitter& fitter, const Rewrite& rewrite, const Expr& node,
                     const Matcher::Bound& bound) {
  const Nodes operands(bound.begin(), std::ranges::find(bound, nullptr));
  if (!rewrite.holds({operands[0]->type, node.type, node.type})) return;
  Expr stand_in{node.type, node.operation};
  for (const Expr* operand : operands) stand_in.operands.push_back({.type = operand->type});
  std::optional<Formula> formula = formula_for(rewrite.formula, stand_in, node.type);
  if (!formula) return;
  for (std::size_t n = 0; n < operands.size(); ++n)
    formula->names.inputs[n].name = to_text(*operands[n], fitter.program());
  const std::string form = to_text(node, fitter.program()) + " is computed as " + formula->text();
  fitter.propose(Proposal{rewrite.id, form}.assuming(rewrite.cost),
                 {.formulas = {{&node, &*formula}}, .operands = {{&node, operands}}});
}

}  // namespace

void propose_patterns(ModelFitter& fitter) {
  static const std::vector<std::pair<const Rewrite*, Pattern>> patterns = read_patterns();
  const Matcher matcher(fitter);
  for (const Expr* node : nodes_of(fitter)) {
    for (const auto& [rewrite, pattern] : patterns) {
      for (const Matcher::Bound& bound : matcher.matches(pattern, *node))
        propose_rewrite(fitter, *rewrite, *node, bound);
    }
  }
}

}  // namespace lockstep::causes
