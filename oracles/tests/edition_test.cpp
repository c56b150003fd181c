// A dialect's silence on an operation that came after it is no promise.

#include <gmock/gmock.h>

#include "base/tests/refusal.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "oracles/tests/asked.hpp"

namespace lockstep {
namespace {

using enum Type;

Dialect dialect_of(const std::string& head, const std::string& rule) {
  return parse_dialect("schema = 1\nname = 'Mine'\n" + head + "\n[[rule]]\nsource = 'Manual'\n" + rule, "f");
}

Asked under(const Dialect& dialect, const std::string& expr, Type type) {
  Asked asked(expr, {{{"a", type}, "1"}});
  asked.dialect = dialect;
  return asked;
}

constexpr const char* kBoundOfSingles =
    "operations = ['tan']\ntypes = ['f32']\nresult = 'approximate'\nulp = 4";

TEST(OlderDialect, DoesNotHoldANewFunctionToCorrectRounding) {
  const Dialect older = dialect_of("", kBoundOfSingles);
  for (const char* expr : {"tan(a)", "atan(a)"})
    EXPECT_TRUE(mark::is_unjudged(under(older, expr, F16).expected().outputs[0].marks[0])) << expr;
  EXPECT_TRUE(under(older, "sin(a)", F16).accepts("0.84131"));

  // tan(1) is 1594.8 / 1024.
  const Asked newer = under(dialect_of("catalogue = 2", kBoundOfSingles), "tan(a)", F16);
  EXPECT_TRUE(newer.accepts("1.5576"));
  EXPECT_FALSE(newer.accepts("1.5566"));
}

TEST(OlderDialect, JudgesByABoundThatCoversEveryType) {
  const Asked asked =
      under(dialect_of("", "operations = ['tan']\nresult = 'approximate'\nulp = 1"), "tan(a)", F16);
  EXPECT_TRUE(asked.accepts("1.5566"));
  EXPECT_FALSE(asked.accepts("1.5557"));
}

TEST(OlderDialect, JudgesWhatIsExactUnlessItHasARuleForThatOperation) {
  const Dialect older =
      dialect_of("", "operations = ['min']\nwhen = ['opposite_zeros']\nresult = 'undefined'");
  EXPECT_EQ(under(older, "select(eq(a, a), a, a)", F32).text(), "1");
  EXPECT_EQ(under(older, "xor(a, a)", Bool).text(), "0");
  EXPECT_EQ(under(older, "clip(a, a, a)", F32).text(), "?");
  EXPECT_EQ(under(older, "clip(a, a, a)", I32).text(), "1");
}

// No bool holds that constant.
TEST(OlderDialect, StillOpensIfAMeaningDoesNotFitANewType) {
  const Dialect older =
      dialect_of("", "operations = ['not']\nresult = 'computed'\nexpression = 'xor(a, k)'\nconstants.k = 7");
  EXPECT_EQ(under(older, "not(a)", U8).text(), "6");
  EXPECT_EQ(under(older, "not(a)", Bool).text(), "?");
}

TEST(OlderDialect, IsToldWhatARuleForANewOperationNeeds) {
  EXPECT_THAT(refusal_of([] { dialect_of("", "operations = ['div_ceil']\nresult = 'undefined'"); }),
              testing::HasSubstr("needs catalogue = 2"));
}

}  // namespace
}  // namespace lockstep
