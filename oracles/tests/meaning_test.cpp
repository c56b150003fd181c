// A dialect may give an operation another meaning, or a bound that holds only under some condition.

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/tests/refusal.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "oracles/tests/asked.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;

Asked asked(const std::string& dialect, const std::string& expr, const std::string& a, const std::string& b,
            Type type = Type::F32) {
  return {expr, {{{"a", type}, a}, {{"b", type}, b}}, dialect};
}

Dialect with_rule(const std::string& rule) {
  return parse_dialect("schema = 1\nname = 'A'\n[[rule]]\nsource = 'B'\nresult = 'computed'\n" + rule, "f");
}

TEST(Meaning, ReplacesTheOraclesAloneAndInsideATree) {
  EXPECT_EQ(asked("cuda", "div_trunc(a, b)", "1 -7", "0.1 2").text(), "9 -3");
  const Asked alone = asked("torch", "div_trunc(a, b)", "1 -7", "0.1 2");
  EXPECT_EQ(alone.text(), "10 -3");
  EXPECT_FALSE(alone.accepts("9 -3"));
  EXPECT_FALSE(alone.accepts("10 -4"));
  EXPECT_EQ(asked("torch", "add(div_trunc(a, b), a)", "1", "0.1").text(), "11");
  EXPECT_EQ(asked("torch", "sum(div_trunc(a, b))", "1 1", "0.1 0.1").text(), "20");
}

TEST(Meaning, HasTheBoundsOfTheOperationsInIt) {
  for (const char* expr : {"div_trunc(a, b)", "abs(div_trunc(a, b))"}) {
    for (const char* result : {"9", "10"})
      EXPECT_TRUE(asked("torch-compile", expr, "1", "0.1").accepts(result));
    EXPECT_FALSE(asked("torch-compile", expr, "1", "0.1").accepts("11"));
    EXPECT_FALSE(asked("torch-compile", expr, "7", "2").accepts("2"));
  }
  EXPECT_TRUE(asked("cuda-fast_math", "pow(a, b)", "-3 3", "2 2").accepts("nan 9.000002"));
  EXPECT_FALSE(asked("cuda-fast_math", "pow(a, b)", "3", "2").accepts("9.0001"));
  EXPECT_EQ(asked("cuda-fast_math", "pow(a, b)", "1.5", "2").text(), "?");
}

TEST(Meaning, HoldsOnlyWhereItsRuleDoesAndMayBeOneOfSeveral) {
  const Asked quotient = asked("cupy", "div_floor(a, b)", "inf -1 1", "2 inf 0.1");
  EXPECT_TRUE(quotient.accepts("inf -0.0 9"));
  EXPECT_TRUE(quotient.accepts("nan -1 9"));
  EXPECT_FALSE(quotient.accepts("7 -1 9"));
  EXPECT_FALSE(quotient.accepts("inf -1 10"));
  EXPECT_EQ(asked("numba", "shr(a, b)", "-8 -8 -8", "1 40 64", Type::I32).text(), "-4 -1 ?");
  EXPECT_TRUE(asked("cuda", "fast_div(a, b)", "2e38 inf", "2e38 2e38").accepts("0 nan"));
  EXPECT_FALSE(asked("cuda", "fast_div(a, b)", "2e38", "2e38").accepts("7"));
}

TEST(CudaDialect, HoldsNeitherReadingOfABoundAgainstIt) {
  for (const auto& [dialect, expr] : {std::pair{"cuda", "fast_div(a, b)"}, {"cuda-fast_math", "div(a, b)"}}) {
    const Asked quotient = asked(dialect, expr, "2.9774705e38", "0.875");
    EXPECT_TRUE(quotient.accepts("inf"));
    for (const char* wrong : {"-inf", "nan"}) EXPECT_FALSE(quotient.accepts(wrong));
    EXPECT_FALSE(asked(dialect, expr, "2.97747e38", "0.875").accepts("inf"));
  }
  EXPECT_FALSE(asked("cuda", "hypot(a, b)", "1", "1.7976931348623157e308", Type::F64).accepts("inf"));
  const Asked logarithm = asked("cuda", "fast_log10(a)", "0.51354855", "0");
  EXPECT_TRUE(logarithm.accepts("-0.28941843"));
  EXPECT_FALSE(logarithm.accepts("-0.2894184"));
}

TEST(CudaDialect, LetsNextafterStepOverSubnormalsOnlyIfTheyAreFlushed) {
  const auto next = [](const char* dialect, const char* b) {
    return asked(dialect, "nextafter(a, b)", "0", b);
  };
  EXPECT_TRUE(next("cuda-ftz", "1").accepts("0x1p-126"));
  EXPECT_TRUE(next("cuda-ftz", "1").accepts("0"));
  for (const char* b : {"-1", "0", "nan"}) EXPECT_FALSE(next("cuda-ftz", b).accepts("0x1p-126")) << b;
  EXPECT_FALSE(next("cuda", "1").accepts("0x1p-126"));
}

TEST(Meaning, MayNameConstants) {
  Asked quotient = asked("exact", "div_trunc(a, b)", "6 6", "3 0", Type::I8);
  quotient.dialect = with_rule(
      "operations = ['div_trunc']\ntypes = ['i8']\nwhen = ['division_by_zero']\nexpression = 'k'\nconstants "
      "= { k = -7 }");
  EXPECT_EQ(quotient.text(), "2 -7");
}

TEST(Meaning, ThatCannotBeReadIsRefusedWithItsLine) {
  for (const auto& [rule, cause] :
       {std::pair{"expression = 'a'", "operations"},
        {"operations = ['neg']", "expression"},
        {"operations = ['neg']\nexpression = []", "f:7: expression must not be an empty list"},
        {"operations = ['neg']\nexpression = 'b'", "f:7: for neg on i8: "},
        {"operations = ['div_trunc']\nexpression = 'div(a, b)'",
         "for div_trunc on i8: div is float division"},
        {"operations = ['neg']\nexpression = 'sum(a)'", "element-wise"},
        {"operations = ['sum']\nexpression = 'a'", "element-wise"},
        {"operations = ['neg']\nexpression = 'a'\nconstants = { a = 1 }", "f:8: a is an operand"},
        {"operations = ['neg']\nexpression = 'k'\nconstants = { k = 0.5 }", "f:8: for neg on i8: "},
        {"operations = ['neg']\nexpression = 'a'\nulp = 1", "ulp does not go with"}}) {
    const std::string text = rule;
    EXPECT_THAT(refusal_of([&] { with_rule(text); }), HasSubstr(cause)) << rule;
  }
}

TEST(ConditionalBound, HoldsOnlyUnderItsCondition) {
  EXPECT_TRUE(asked("numpy", "div_floor(a, b)", "9000000 9", "1 1").accepts("9000001 9"));
  EXPECT_FALSE(asked("numpy", "div_floor(a, b)", "9000000", "1").accepts("9000003"));
  EXPECT_FALSE(asked("numpy", "div_floor(a, b)", "9", "1").accepts("9.000001"));
  EXPECT_EQ(asked("numpy", "neg(div_floor(a, b))", "9000000 9", "1 1").text(), "-9000000~ -9");
}

TEST(ShippedDialects, LeaveNoOperationUndefinedWithoutACondition) {
  for (const fs::directory_entry& file : fs::directory_iterator(LOCKSTEP_SOURCE_DIR "/fixtures/dialects")) {
    for (const DialectRule& rule : read_dialect(file.path()).rules)
      EXPECT_TRUE(rule.effect != DialectRule::Effect::Undefined || rule.conditions != 0)
          << file << rule.source;
  }
}

}  // namespace
}  // namespace lockstep
