// Whatever a backend may do within its dialect is accepted, and little else is. The backend here computes
// with MPFR, errs at random within each bound, fuses products at random, and folds in random orders and
// widths.

#include <cmath>
#include <random>

#include <gmock/gmock.h>
#include <mpfr.h>

#include "oracles/floats/format.hpp"
#include "oracles/tests/asked.hpp"
#include "program/lines.hpp"

namespace lockstep {
namespace {

using enum Type;

#ifdef __SANITIZE_ADDRESS__
constexpr unsigned kSeeds = 2;
#else
constexpr unsigned kSeeds = 12;
#endif

class Real {
 public:
  explicit Real(double from = 0) {
    mpfr_init2(value, 2400);  // enough to add any doubles exactly
    mpfr_set_d(value, from, MPFR_RNDN);
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value); }

  // Through a double that is rounded to odd, so that it is rounded only once.
  [[nodiscard]] double in(Type type) const {
    if (type == F64) return mpfr_get_d(value, MPFR_RNDN);
    const double toward_zero = mpfr_get_d(value, MPFR_RNDZ);
    const Bits sticky = std::isfinite(toward_zero) && mpfr_cmp_d(value, toward_zero) != 0 ? 1 : 0;
    return decode(type, round_to(type, std::bit_cast<double>(std::bit_cast<Bits>(toward_zero) | sticky)));
  }

  mpfr_t value;
};

double correctly_rounded(std::string_view name, Type type, double a, double b) {
  using Unary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  using Binary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);
  static const std::map<std::string_view, Unary> kUnary{
      {"exp", mpfr_exp},   {"log", mpfr_log}, {"sqrt", mpfr_sqrt}, {"sin", mpfr_sin},
      {"tanh", mpfr_tanh}, {"neg", mpfr_neg}, {"abs", mpfr_abs},   {"floor", mpfr_rint_floor}};
  static const std::map<std::string_view, Binary> kBinary{
      {"add", mpfr_add}, {"sub", mpfr_sub}, {"mul", mpfr_mul}, {"div", mpfr_div}};
  if (name == "max") return std::max(a, b);
  Real result;
  if (kUnary.contains(name)) {
    mpfr_set_prec(result.value, 160);
    kUnary.at(name)(result.value, Real(a).value, MPFR_RNDN);
  } else {
    kBinary.at(name)(result.value, Real(a).value, Real(b).value, MPFR_RNDN);
  }
  return result.in(type);
}

// Runs programs of maps, reductions and scans on floats.
class ErraticBackend {
 public:
  ErraticBackend(const Trial& trial, const Dialect& dialect, unsigned seed)
      : program_(trial.program),
        dialect_(dialect),
        random_(seed),
        views_(views_of_values(program_, trial.input_views, 100)) {
    for (std::size_t n = 0; n < trial.inputs.size(); ++n) {
      std::vector<double>& values = values_.emplace_back();
      for (const Bits bits : trial.inputs[n]) values.push_back(decode(program_.inputs[n].type, bits));
    }
    for (const Statement& statement : program_.statements) values_.push_back(run(statement));
    for (const double value : elements(program_.outputs[0].components[0]))
      output.push_back(round_to(program_.outputs[0].type(), value));
  }

  Column output;

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  // Often at the very edge of the bound.
  double with_an_error(const Expr& node, double right) {
    const Promise promise = dialect_.promise(*node.operation, node.type, node.type);
    if (promise.bounds.empty() || !std::isfinite(right) || right == 0) return right;
    const auto ulp = static_cast<Bits>(promise.bounds[0]->bound.ulp);
    const Bits bits = round_to(node.type, right);
    const Bits step = below(2) == 0 ? ulp : below(ulp + 1);
    const double moved = decode(node.type, below(2) == 0 ? bits + step : bits - step);
    return std::isfinite(moved) && moved != 0 ? moved : right;
  }

  double at(const Expr& expr, const Shape& shape, std::uint64_t element) {
    if (expr.operation == nullptr)
      return values_[expr.source][dense_view(views_[expr.source].shape).broadcast_to(shape).place(element)];
    const auto operand = [&](const Expr& of, std::size_t n) {
      return n < of.operands.size() ? at(of.operands[n], shape, element) : 0;
    };
    const Expr& first = expr.operands[0];
    if (expr.operation->name == "add" && first.operation != nullptr && first.operation->name == "mul" &&
        below(2) == 0)
      return fused(expr.type, operand(first, 0), operand(first, 1), operand(expr, 1));
    return with_an_error(
        expr, correctly_rounded(expr.operation->name, expr.type, operand(expr, 0), operand(expr, 1)));
  }

  static double fused(Type type, double a, double b, double c) {
    Real result;
    mpfr_fma(result.value, Real(a).value, Real(b).value, Real(c).value, MPFR_RNDN);
    return result.in(type);
  }

  std::vector<double> elements(const Expr& expr) {
    const Shape shape = shape_of({&expr, 1}, views_);
    std::vector<double> all;
    for (std::uint64_t i = 0; i < element_count(shape); ++i) all.push_back(at(expr, shape, i));
    return all;
  }

  // A chain or a random tree, in the type, in a wider one, or in both by turns.
  double folded(std::string_view combines, Type type, std::vector<double> terms) {
    const Type wider = size_of(type) == 2 ? F32 : F64;
    const std::uint64_t widths = below(3);
    const bool is_chain = below(2) == 0;
    std::ranges::shuffle(terms, random_);
    if (below(3) == 0) std::ranges::sort(terms);
    while (terms.size() > 1) {
      const double last = terms.back();
      terms.pop_back();
      double& other = is_chain ? terms.back() : terms[below(terms.size())];
      other = correctly_rounded(combines, widths == 0 ? type : wider, other, last);
      if (widths == 2 && below(2) == 0) other = Real(other).in(type);
    }
    return Real(terms[0]).in(type);
  }

  std::vector<double> run(const Statement& statement) {
    const Expr& operand = statement.operands[0];
    std::vector<double> terms = elements(operand);
    if (statement.is(kinds::map)) return terms;
    const Shape shape = shape_of(statement.operands, views_);
    const Lines lines = lines_of(statement, shape);
    std::vector<double> results(statement.is(kinds::scan) ? terms.size() : lines.count);
    for (std::uint64_t line = 0; line < lines.count; ++line) {
      std::vector<double> so_far;
      for (std::uint64_t k = 0, i = lines.start(line); k < lines.length; ++k, i += lines.step) {
        so_far.push_back(terms[i]);
        if (statement.is(kinds::scan))
          results[i] = folded(statement.operation->combines, operand.type, so_far);
      }
      if (statement.is(kinds::scan)) continue;
      results[line] = folded(statement.operation->combines, operand.type, so_far);
      if (operand.operation == nullptr || operand.operation->name != "mul" || below(2) == 0) continue;
      // A dot product, as a chain of fused steps.
      results[line] = 0;
      for (std::uint64_t k = 0, i = lines.start(line); k < lines.length; ++k, i += lines.step)
        results[line] = fused(operand.type, at(operand.operands[0], shape, i),
                              at(operand.operands[1], shape, i), results[line]);
    }
    return results;
  }

  const Program& program_;
  const Dialect& dialect_;
  std::mt19937_64 random_;
  std::vector<TensorView> views_;
  std::vector<std::vector<double>> values_;
};

// Many lie next to a power of two, where an ULP changes, and some cancel.
Trial random_trial(const char* text, Type type, unsigned seed) {
  const Shape shape{3, std::array<std::uint64_t, 4>{1, 2, 3, 14}.at(seed % 4)};
  std::mt19937_64 random(seed);
  std::vector<Column> columns(2);
  for (Column& column : columns) {
    while (column.size() < element_count(shape)) {
      const double size = random() % 3 == 0 ? 1 : 1 + std::ldexp(static_cast<double>(random() >> 11U), -53);
      const double value = std::ldexp(random() % 2 == 0 ? size : -size, static_cast<int>(random() % 3) - 2);
      column.push_back(round_to(type, value) + (random() % 5) - 2);
    }
  }
  return dense_trial(
      parse_program(text, {{.name = "a", .type = type, .rank = 2}, {.name = "b", .type = type, .rank = 2}}),
      shape, columns);
}

constexpr const char* kSoftmax =
    "e = exp(sub(a, amax(a, axis=1, keepdims=1))); div(e, sum(e, axis=1, keepdims=1))";

TEST(Intervals, HoldWhateverTheDialectAllows) {
  const Dialect dialect = read_dialect(LOCKSTEP_SOURCE_DIR "/fixtures/dialects/cuda.toml");
  for (const char* text :
       {"add(exp(a), b)", "log(exp(a))", "sin(exp(mul(a, b)))", "floor(exp(log(abs(a))))",
        "div(tanh(a), sub(exp(b), a))", "add(mul(exp(a), b), a)", "sqrt(max(exp(a), abs(b)))",
        "sum(a, axis=1)", "sum(a)", "cumsum(a, axis=1)", "prod(a, axis=0)", "cumprod(exp(a), axis=0)",
        "sum(mul(a, b), axis=1)", "amax(exp(a), axis=1)", "log(sum(exp(a), axis=1))",
        "p = mul(a, b); sub(sum(p, axis=0), amax(p))", kSoftmax}) {
    for (const Type type : {F16, F32, F64}) {
      Tally tally;
      for (unsigned seed = 0; seed < kSeeds; ++seed) {
        const Trial trial = random_trial(text, type, seed);
        const Expected expected = answer(trial, dialect);
        for (unsigned run = 0; run < 8; ++run)
          tally += judge(expected, {ErraticBackend(trial, dialect, (seed * 8) + run).output}).tally;
      }
      EXPECT_EQ(tally.mismatched, 0U) << text << " in " << name_of(type);
      EXPECT_GT(tally.judged, 9 * (tally.unjudged + tally.allowed)) << text << " in " << name_of(type);
    }
  }
}

std::uint64_t steps_in(const Asked& asked) {
  const ValueRange hull = asked.expected().outputs[0].hull_at(0);
  return hull.last - hull.first;
}

TEST(Intervals, AreAsTightAsTheDialectAllows) {
  // exp is within 2 ULP, and adding 1 to e is exact.
  const Asked sum("add(exp(a), b)", {{{"a", F32}, "1"}, {{"b", F32}, "1"}});
  EXPECT_TRUE(sum.accepts("0x406df852") && sum.accepts("0x406df856"));
  EXPECT_FALSE(sum.accepts("0x406df851") || sum.accepts("0x406df857") || sum.accepts("nan"));
  EXPECT_EQ(steps_in(Asked("add(exp(a), b)", {{{"a", F32}, "1"}, {{"b", F32}, "1e10"}})), 0U);
  EXPECT_LE(steps_in(Asked("sum(a)", {{{"a", F64}, "0.1 0.2 0.3"}})), 2U);
  EXPECT_LE(steps_in(Asked(kSoftmax, {{{"a", F32}, "0.5 1 -2 3"}}, "cuda", {1, 4})), 32U);
}

TEST(Intervals, HoldEveryOrderOfASum) {
  const Asked asked("sum(a)", {{{"a", F64}, "0.1 0.2 0.3"}});
  EXPECT_TRUE(asked.accepts("0.6") && asked.accepts("0.6000000000000001"));
  EXPECT_FALSE(asked.accepts("5") || asked.accepts("0.6000000000000003") || asked.accepts("nan"));
  EXPECT_EQ(Asked("sum(a)", {{{"a", F32}, "0.1 inf 0.2"}}).text(), "inf");
}

TEST(Intervals, GiveASetOfPlacesWhereTheBestIsInDoubt) {
  const Asked asked("argmax(exp(a))", {{{"a", F32}, "1 0 1"}});
  EXPECT_TRUE(asked.accepts("0") && asked.accepts("2"));
  EXPECT_FALSE(asked.accepts("1"));
}

TEST(Intervals, KeepTheirGapsThroughLaterSteps) {
  const auto expect_only = [](const Asked& asked, const char* low, const char* between, const char* high) {
    EXPECT_TRUE(asked.accepts(low) && asked.accepts(high)) << to_text(asked.trial.program);
    EXPECT_FALSE(asked.accepts(between)) << to_text(asked.trial.program);
  };
  expect_only({"s = copy(t); scatter(s, i, a); neg(s)", {{{"t"}, "0"}, {{"i"}, "0 0"}, {{"a"}, "1 100"}}},
              "-100", "-50", "-1");
  expect_only({"select(lt(exp(a), b), c, d)",
               {{{"a", F32}, "1"}, {{"b", F32}, "2.7182817"}, {{"c", F32}, "0"}, {{"d", F32}, "100"}}},
              "0", "37", "100");
  expect_only({"i32(argmax(exp(a)))", {{{"a", F32}, "1 -50 -50 -50 1"}}}, "0", "2", "4");
  expect_only({"floor(exp(a))", {{{"a", F32}, "0"}}}, "0", "0.5", "1");
}

TEST(Intervals, GiveAComputedNanEitherSign) {
  EXPECT_EQ(Asked("signbit(sub(a, a))", {{{"a", F32}, "inf 1"}}).text(), "? 0");
  EXPECT_EQ(Asked("signbit(sum(a))", {{{"a", F32}, "inf -inf"}}).text(), "?");
  EXPECT_EQ(Asked("signbit(a)", {{{"a", F32}, "0xffc00000 0x7fc00000"}}).text(), "1 0");
  const Asked asked("copysign(b, sqrt(a))", {{{"a", F32}, "-1"}, {{"b", F32}, "3"}});
  EXPECT_TRUE(asked.accepts("3") && asked.accepts("-3"));
  EXPECT_FALSE(asked.accepts("0"));
}

TEST(Intervals, LetASumBePassedOnUnroundedWhereTheDialectDoes) {
  const auto under = [](const char* dialect) {
    return Asked("sub(sum(a), b)", {{{"a", F16}, "2048 0.5"}, {{"b", F16}, "2048"}}, dialect);
  };
  EXPECT_TRUE(under("torch-compile").accepts("0.5"));
  EXPECT_FALSE(under("cuda").accepts("0.5"));
}

TEST(Intervals, ThatHoldEverythingJudgeNothing) {
  EXPECT_EQ(Asked("lt(exp(a), b)", {{{"a", F32}, "1 1"}, {{"b", F32}, "2.7182817 3"}}).text(), "? 1");
  EXPECT_EQ(Asked("sum(a)", {{{"a", F16}, "60000 0.1 60000 -60000"}}).text(), "?");
}

}  // namespace
}  // namespace lockstep
