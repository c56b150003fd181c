// What the dialects of CUDA let through, and what they must not.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/tests/refusal.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "oracles/expressions/evaluate.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/programs/answer.hpp"
#include "oracles/values/value_text.hpp"

namespace lockstep {
namespace {

Verdict verdict_on(const std::string& dialect, const std::string& expr, const std::string& a,
                   const std::string& result) {
  const CaseFile file = parse_case_file(
      fmt::format("title = 't'\nexpr = '{}'\n[inputs]\na = {{ type = 'f32', values = ['{}'] }}", expr, a),
      "f");
  const Dialect rules = read_dialect(LOCKSTEP_SOURCE_DIR "/fixtures/dialects/" + dialect + ".toml");
  return judge(answer(file.trial, rules), {{parse_value(file.trial.program.outputs[0].type(), result)}});
}

// "right", "open", "unjudged", or the class of the mismatch.
std::string judged(const std::string& expr, const std::string& a, const std::string& result,
                   const std::string& dialect = "cuda") {
  const Verdict verdict = verdict_on(dialect, expr, a, result);
  if (verdict.tally.allowed != 0) return "open";
  if (verdict.tally.unjudged != 0) return "unjudged";
  return verdict.mismatches.empty() ? "right" : name_of(verdict.mismatches[0].kind);
}

TEST(Tolerance, ABoundIsCountedFromTheCorrectlyRoundedResult) {
  // e rounds to 0x402df854, and is 0.35 ULP above it.
  EXPECT_EQ(judged("exp(a)", "1", "0x402df852"), "right");
  EXPECT_EQ(judged("exp(a)", "1", "0x402df851"), "finite");
  EXPECT_EQ(judged("exp(a)", "1", "0x402df857"), "finite");
  EXPECT_NEAR(verdict_on("cuda", "exp(a)", "1", "0x402df852").worst.ulp, 2.346, 0.001);
  EXPECT_EQ(judged("sqrt(a)", "4", "0x40000001"), "finite");
}

TEST(Tolerance, NoBoundAdmitsAnInfinityANanOrTheOtherZero) {
  EXPECT_EQ(judged("hypot(a, neg(sign(a)))", "3.4028235e38", "inf"), "infinity");
  EXPECT_EQ(judged("exp(a)", "1", "nan"), "finite");
  EXPECT_EQ(judged("sin(a)", "-0.0", "0"), "zero_sign");
  EXPECT_EQ(judged("exp(a)", "1000", "3.4028235e38"), "overflow");
  EXPECT_EQ(judged("exp(a)", "inf", "3.4028235e38"), "special");
}

TEST(Tolerance, AnIntrinsicHasItsOwnKindOfBoundWithinItsRange) {
  EXPECT_EQ(judged("fast_sin(a)", "0", "3.5e-7"), "right");
  EXPECT_EQ(judged("fast_sin(a)", "0", "3.6e-7"), "finite");
  EXPECT_EQ(judged("fast_sin(a)", "3.2", "7"), "unjudged");
  EXPECT_EQ(judged("fast_exp(a)", "1", "0x402df857"), "right");
  EXPECT_EQ(judged("fast_exp(a)", "1", "0x402df858"), "finite");
  EXPECT_EQ(judged("sin(a)", "0", "3.5e-7", "cuda-fast_math"), "right");
}

TEST(Tolerance, FlushingAdmitsAZeroForASubnormalAndNothingElse) {
  EXPECT_EQ(judged("ceil(a)", "1e-45", "0"), "subnormal");
  for (const char* result : {"0", "1"}) EXPECT_EQ(judged("ceil(a)", "1e-45", result, "cuda-ftz"), "right");
  EXPECT_EQ(judged("ceil(a)", "1e-45", "2", "cuda-ftz"), "subnormal");
  EXPECT_EQ(judged("mul(a, a)", "1e-20", "0", "cuda-ftz"), "right");
  EXPECT_EQ(judged("mul(a, a)", "1e-20", "-0.0", "cuda-ftz"), "subnormal");
  EXPECT_EQ(judged("mul(a, a)", "1e-18", "0", "cuda-ftz"), "finite");
  EXPECT_EQ(judged("f16(a)", "1e-7", "0", "cuda-ftz"), "subnormal");
}

TEST(Tolerance, OnlyWhatTheDialectLeavesUndefinedIsAllowed) {
  EXPECT_EQ(judged("i32(a)", "1e30", "2"), "open");
  EXPECT_EQ(judged("sum(i32(a))", "1e30", "2"), "open");
  EXPECT_EQ(judged("i32(exp(a))", "80", "2"), "unjudged");
  EXPECT_EQ(judged("lgamma(a)", "-2.5", "nan"), "unjudged");
  EXPECT_EQ(judged("neg(lgamma(a))", "-2.5", "nan"), "unjudged");
}

TEST(Tolerance, PassesThroughLaterOperations) {
  EXPECT_EQ(judged("floor(exp(a))", "1", "2"), "right");
  EXPECT_EQ(judged("floor(exp(a))", "1", "3"), "finite");
  EXPECT_EQ(judged("sum(exp(a))", "1", "0x402df852"), "right");
  EXPECT_EQ(judged("sum(exp(a))", "1", "0x402df851"), "finite");
  for (const char* result : {"-0.0", "-1"})
    EXPECT_EQ(judged("neg(ceil(a))", "1e-45", result, "cuda-ftz"), "right");
  EXPECT_EQ(judged("neg(ceil(a))", "1e-45", "7", "cuda-ftz"), "subnormal");
}

// (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, whose last term is lost unless the product is fused.
TEST(Tolerance, AProductMayBeFusedWithItsSumAndNothingBetweenIsRight) {
  const std::string a = "0x1.001p0";
  for (const char* expr : {"sub(mul(a, a), a)", "neg(add(a, neg(mul(a, a))))"}) {
    EXPECT_EQ(judged(expr, a, "0x1p-12"), "right") << expr;
    EXPECT_EQ(judged(expr, a, "0x1.001p-12"), "right") << expr;
    EXPECT_EQ(judged(expr, a, "0x1.0008p-12"), "finite") << expr;
    EXPECT_EQ(judged(expr, a, "0x1.001p-12", "exact"), "finite") << expr;
  }
  EXPECT_EQ(judged("sub(mul_rn(a, a), a)", a, "0x1.001p-12"), "finite");
}

TEST(Tolerance, EitherOfTwoProductsMayBeFusedButNotBoth) {
  for (const char* result : {"0", "0x1p-24", "-0x1p-24"})
    EXPECT_EQ(judged("sub(mul(a, a), mul(a, a))", "0x1.001p0", result), "right") << result;
  EXPECT_EQ(judged("sub(mul(a, a), mul(a, a))", "0x1.001p0", "0x1p-23"), "finite");
}

TEST(Tolerance, AnUnroundedHalfIsAnIntervalOnlyWhereItIsInexactAndNoCastAskedForIt) {
  EXPECT_EQ(judged("f32(mul(f16(a), f16(a)))", "0x1.004p0", "7", "torch-compile"), "finite");
  for (const char* result : {"0x1.008p0", "0x1.00801p0"})
    EXPECT_EQ(judged("f32(mul(f16(a), f16(a)))", "0x1.004p0", result, "torch-compile"), "right");
  EXPECT_EQ(judged("f32(mul(f16(a), f16(a)))", "256", "65536", "torch-compile"), "unjudged");
  EXPECT_EQ(judged("f32(mul(f16(a), f16(a)))", "3", "7", "torch-compile"), "finite");
  EXPECT_EQ(judged("f32(f16(a))", "0x1.0001p0", "0x1.0001p0", "torch-compile"), "finite");
}

TEST(Tolerance, AnOperandThatIsFlushedMayMakeTheResultUndefined) {
  const CaseFile file = parse_case_file(
      "title = 't'\nexpr = 'fmin(a, b)'\n[inputs]\na = { type = 'f32', values = [1e-45] }\nb = { type = "
      "'f32', values = [-0.0] }",
      "f");
  for (const auto& [name, wrong] : {std::pair{"cuda", 1}, {"cuda-ftz", 0}}) {
    const Dialect rules = read_dialect(fmt::format(LOCKSTEP_SOURCE_DIR "/fixtures/dialects/{}.toml", name));
    EXPECT_EQ(judge(evaluate(file.trial.program, file.trial.inputs, 1, rules), {{0}}).tally.mismatched,
              wrong);
  }
}

TEST(Dialect, RefusesARuleThatCanNeverApply) {
  const std::string text =
      "schema = 1\nname = 'A'\n[[rule]]\ntypes = ['i32']\noperations = ['div_floor']\nwithin = [0, "
      "0]\nresult = 'undefined'\nsource = 'B'";
  EXPECT_THAT(refusal_of([&] { parse_dialect(text, "f"); }), testing::HasSubstr("f:3: no operation fits"));
}

TEST(Dialect, CannotExtendItself) {
  const TemporaryFolder folder;
  write_file(folder.path() / "a.toml", "schema = 1\nname = 'A'\nextends = 'a.toml'");
  EXPECT_THAT(refusal_of([&] { read_dialect(folder.path() / "a.toml"); }), testing::HasSubstr("or itself"));
}

}  // namespace
}  // namespace lockstep
