// What reductions, scans, atomics and warps must give. Each right value here was worked out apart from the
// oracle.

#include "oracles/programs/answer.hpp"

#include <gmock/gmock.h>

#include "base/tests/refusal.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/programs/pieces.hpp"
#include "oracles/tests/asked.hpp"

namespace lockstep {
namespace {

using enum Type;
using testing::HasSubstr;

std::string folded(const std::string& operation, Type type, const std::string& values,
                   const std::string& dialect = "cuda") {
  return Asked(operation + "(a)", {{{"a", type}, values}}, dialect).text();
}

Asked scattered(const std::string& operation, Type type, const std::string& table, const std::string& places,
                const std::string& values) {
  return {operation + "(t, i, a)", {{{"t", type}, table}, {{"i"}, places}, {{"a", type}, values}}};
}

TEST(Folds, TakeEachElementOnce) {
  EXPECT_EQ(folded("sum", I8, "100 100 -7"), "-63");
  EXPECT_EQ(folded("prod", I32, "2 -3 7"), "-42");
  EXPECT_EQ(folded("amin", I8, "5 -128 127"), "-128");
  EXPECT_EQ(folded("amax", U8, "5 200 127"), "200");
  EXPECT_EQ(folded("any", Bool, "0 1 0") + folded("all", Bool, "1 1 0"), "10");
  EXPECT_EQ(folded("cumsum", F32, "0.5 2 -8"), "0.5 2.5 -5.5");
  EXPECT_EQ(folded("exclusive_cumprod", U8, "2 3 4"), "1 2 6");
  EXPECT_EQ(folded("cummin", I32, "3 4 -1 0"), "3 3 -1 -1");
  EXPECT_EQ(folded("sum", I32, "") + folded("prod", I32, "") + folded("amin", I32, ""), "01?");
}

TEST(Folds, FindTheFirstOfEqualsAndTheFirstNan) {
  EXPECT_EQ(folded("argmax", I32, "1 7 7 2"), "1");
  EXPECT_EQ(folded("argmin", F32, "1 -inf nan nan"), "2");
  EXPECT_EQ(folded("cummax", F32, "1 nan 5"), "1 nan nan");
  EXPECT_EQ(folded("amax", F32, "1 nan 5", "triton"), "?");
}

TEST(Folds, TakeBoolsAndTheTruthOfNumbers) {
  EXPECT_EQ(folded("argmin", Bool, "1 1 0 0") + folded("argmax", Bool, "0 1 1"), "21");
  EXPECT_EQ(folded("cummax", Bool, "0 1 0"), "0 1 1");
  EXPECT_EQ(folded("all", I32, "256 1") + folded("all", F32, "nan 0.25") + folded("any", F32, "-0.0 0"),
            "110");
  EXPECT_EQ(folded("sum", Bool, "1 1 0") + folded("prod", Bool, "1 1") + folded("cumsum", Bool, "1 1"),
            "211 2");
}

// 2x + 3 and then 5x + 7 is 10x + 22. The other way round it is 10x + 17.
TEST(Folds, ComposeInOrder) {
  EXPECT_EQ(folded("compose", U32, "0x00020003 0x00050007"), std::to_string(0x000a0016));
  EXPECT_EQ(folded("compose", U32, "0x00050007 0x00020003"), std::to_string(0x000a0011));
}

TEST(Folds, AreIntervalsOrOpenWhereAnotherOrderWouldDiffer) {
  EXPECT_EQ(folded("sum", F32, "16777214 1"), "16777215");
  EXPECT_EQ(folded("sum", F32, "16777216 1 -16777216"), "1~");
  EXPECT_EQ(folded("sum", F16, "32768 -32768 32768"), "?");
  EXPECT_EQ(folded("prod", F32, "0x1p100 0x1p-100 0x1p100"), "?");
  EXPECT_EQ(folded("sum", I32, "2147483647 -1 1"), "?");
  EXPECT_EQ(folded("sum", I32, "2147483647 -1 1", "exact"), "2147483647");
  EXPECT_EQ(folded("sum", F32, "inf 1 -inf"), "nan");
  EXPECT_EQ(folded("cumsum", F8E4M3, "7 8 2"), "7 15 16~");
}

TEST(Folds, RunAlongEitherAxis) {
  const auto of_two_rows = [](const char* text) {
    return Asked(text, {{{"a"}, "1 2 3 4 5 6"}}, "cuda", {2, 3}).text();
  };
  EXPECT_EQ(of_two_rows("sum(a, axis=0)"), "5 7 9");
  EXPECT_EQ(of_two_rows("sum(a, axis=-1)"), "6 15");
  EXPECT_EQ(of_two_rows("cumsum(a, axis=0)"), "1 2 3 5 7 9");
  EXPECT_EQ(of_two_rows("cumsum(a, axis=1)"), "1 3 6 4 9 15");
  EXPECT_EQ(Asked("sum(a, axis=1)", {{{"a"}, "1 2 3 4 5 6 7 8"}}, "cuda", {2, 2, 2}).text(), "4 6 12 14");
}

TEST(Statements, FeedLaterOnes) {
  const auto of_two_rows = [](const char* text) {
    return Asked(text, {{{"a"}, "1 9 3 4 5 0"}}, "cuda", {2, 3}).text();
  };
  EXPECT_EQ(of_two_rows("argmax(sum(a, axis=0))"), "1");
  EXPECT_EQ(of_two_rows("sub(a, amax(a, axis=1, keepdims=1))"), "-8 0 -6 -1 0 -5");
  EXPECT_EQ(of_two_rows("neg(gather(cumsum(a), argmin(a, axis=1)))"), "-1 -13");
  EXPECT_EQ(of_two_rows("transpose(a, axes=[1, 0])[::-1]"), "3 0 9 5 1 4");
}

TEST(Statements, AViewSeesALaterWriteAndACopyDoesNot) {
  const Asked asked("v = a[1:]; c = copy(v); a[...] = neg(a); output v = v; output c = c",
                    {{{"a"}, "1 2 3"}});
  EXPECT_EQ(asked.text(), "-2 -3 | 2 3 | -1 -2 -3");
  EXPECT_EQ(Asked("a[1:] = a[:-1]", {{{"a"}, "1 2 3 4"}}).text(), "1 1 2 3");
}

TEST(Statements, InputsThatAliasSeeEachOthersWrites) {
  Asked asked("a[...] = neg(a); sum(b)", {{{"a"}, "1 2 3"}, {{"b"}, "3 10"}});
  EXPECT_EQ(asked.text(), "13 | -1 -2 -3");
  asked.trial.input_views[1] = {.buffer = 0, .offset = 2, .shape = {2}, .strides = {1}};
  EXPECT_EQ(asked.text(), "7 | -1 -2 -3");
}

TEST(Statements, AWriteShowsInAllElementsThatShareItsPlace) {
  Asked asked("a[0:1] = b; output r = copy(a)", {{{"a"}, "1 1 1"}, {{"b"}, "7"}});
  asked.trial.input_views[0].strides = {0};
  asked.trial.place_outputs();
  EXPECT_EQ(asked.text(), "7 7 7 | 7 7 7");
}

TEST(Statements, AGatherGivesAnyValueThatItsPlaceMayName) {
  const Asked asked("gather(a, i32(exp(b)))", {{{"a"}, "5 60 70"}, {{"b", F32}, "0.6931472"}});
  EXPECT_TRUE(asked.accepts("60") && asked.accepts("70"));
  EXPECT_FALSE(asked.accepts("5") || asked.accepts("65"));
}

TEST(Statements, NothingIsLaunchedWithAPlaceThatMayBeOutsideOrAnOperandThatIsUndefined) {
  EXPECT_FALSE(
      Asked("gather(a, i32(exp(b)))", {{{"a"}, "5 6"}, {{"b", F32}, "0.6931472"}}).expected().is_safe);
  EXPECT_EQ(Asked("gather(a, i32(exp(b)))", {{{"a"}, "5 6 7"}, {{"b", F32}, "1"}}).text(), "7");
  EXPECT_FALSE(Asked("div_trunc(a, sum(a))", {{{"a"}, "1 -1"}}).expected().is_safe);
}

TEST(Statements, SayWhyTheyAreNotLaunched) {
  const auto why = [](const char* text) { return Asked(text, {{{"a"}, "1 -1"}}).expected().why_unsafe; };
  EXPECT_EQ(why("gather(a, a)"), "in gather, an index may be outside its table");
  EXPECT_EQ(why("sum(div_trunc(a, sum(a)))"), "in sum, an operand may be undefined");
  EXPECT_THAT(why("output q = div_trunc(a, sum(a))"), HasSubstr("q computes with integers"));
  EXPECT_EQ(why("sum(a)"), "");
}

TEST(Statements, AnOpenFloatLeavesOpenOnlyWhatDependsOnIt) {
  // The dialect does not order -0 and +0.
  const auto relu = [](const char* text) {
    return Asked(text, {{{"a", F32}, "-0.0 1 9 16"}, {{"z", F32}, "0"}}, "cuda", {2, 2});
  };
  EXPECT_EQ(relu("sum(max(a, z), axis=1)").text(), "? 25");
  EXPECT_EQ(relu("neg(cumsum(max(a, z), axis=0))").text(), "? -1 ? -17");
  EXPECT_EQ(relu("r = max(a, z); s = amin(r, axis=1); neg(s)").text(), "? -9");
  EXPECT_FALSE(relu("sum(i32(max(a, z)), axis=1)").expected().is_safe);
  EXPECT_FALSE(relu("gather(z, argmax(max(a, z)))").expected().is_safe);
}

TEST(Statements, WhatFollowsFromAValueWithNoBoundIsNotJudged) {
  const auto is_unjudged = [](const char* text, const char* values) {
    const Expected expected = Asked(text, {{{"a", F32}, values}, {{"b", F32}, "1"}}, "numpy").expected();
    return expected.is_safe && mark::is_unjudged(expected.outputs[0].marks[0]);
  };
  const char* const tenths =
      "0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1 0.1";
  EXPECT_TRUE(is_unjudged("abs(rem_trunc(sum(a), b))", tenths));
  EXPECT_TRUE(is_unjudged("amax(abs(rem_trunc(sum(a), b)))", tenths));
  EXPECT_TRUE(is_unjudged("max(modf_fraction(exp(a)), b)", "0.6931472"));
  EXPECT_TRUE(is_unjudged("neg(prod(a))", "1e-30 1e-20 1e30"));
  EXPECT_FALSE(is_unjudged("abs(sum(a))", tenths));
}

TEST(Statements, SayWhichElementsAResultDependsOn) {
  using testing::ElementsAre;
  const Asked asked("a[:, :1] = b; sum(a[:, :2], axis=1)", {{{"a"}, "1 2 3 4 5 6"}, {{"b"}, "7"}}, "cuda",
                    {2, 3});
  EXPECT_THAT(elements_behind(asked.trial, 0, 1), ElementsAre(ElementsAre(4), ElementsAre(0)));
  EXPECT_THAT(elements_behind(asked.trial, 1, 2), ElementsAre(ElementsAre(2), ElementsAre()));
}

TEST(Statements, AreRefusedWithWrongOperands) {
  const auto refusal = [](const char* text) { return refusal_of([&] { Asked(text, {{{"a"}, "1"}}); }); };
  EXPECT_THAT(refusal("sum(a, a)"), HasSubstr("sum"));
  EXPECT_THAT(refusal("gather(a, f32(a))"), HasSubstr("a table and an integer"));
}

TEST(Atomics, ApplyEveryUpdateAndSpareTheRest) {
  EXPECT_EQ(scattered("atomic_add", U8, "250 9 1", "0 2 0", "3 1 4").text(), "1 9 2");
  EXPECT_EQ(scattered("atomic_sub", I16, "0 0", "1 1", "3 4").text(), "0 -7");
  EXPECT_EQ(scattered("atomic_sub", F32, "1 -0.0 0", "0 0 1 2", "3 -0.5 0 0").text(), "-1.5 -0.0 0");
  EXPECT_EQ(scattered("atomic_add", Bool, "1 0 0", "0 1 1", "1 1 1").text(), "1 1 0");
  EXPECT_EQ(scattered("atomic_max", F32, "-3 -0.0", "0 0 1", "-2 -5 -1").text(), "-2 -0.0");
  EXPECT_EQ(scattered("atomic_inc", U32, "1 9", "0 0 0 1", "2 2 2 2").text(), "1 0");
  EXPECT_EQ(scattered("atomic_dec", U32, "1 9", "0 0 0 1", "2 2 2 2").text(), "1 2");
}

TEST(Atomics, KeepANegativeZeroThatASumMayLose) {
  EXPECT_FALSE(scattered("atomic_add", F16, "-0.0", "0", "-0.0").accepts("0"));
  EXPECT_TRUE(Asked("sum(a)", {{{"a", F16}, "-0.0 -0.0"}}).accepts("0"));
}

TEST(Atomics, OutsideTheTableAreNeverLaunched) {
  for (const char* place : {"2", "-1"})
    EXPECT_FALSE(scattered("atomic_add", I32, "0 0", place, "1").expected().is_safe);
}

TEST(Atomics, AnyOneExchangeMayBeLast) {
  const Asked asked = scattered("atomic_exch", I32, "1", "0 0", "5 6");
  EXPECT_TRUE(asked.accepts("5") && asked.accepts("6"));
  EXPECT_FALSE(asked.accepts("1") || asked.accepts("7"));
}

TEST(Atomics, WhatWasFoundMustFitOneOrder) {
  const Asked sums = scattered("fetch_add", I32, "10", "0 0 0", "1 2 4");
  EXPECT_TRUE(sums.accepts("10 11 13") && sums.accepts("14 15 10"));
  EXPECT_FALSE(sums.accepts("10 10 12") || sums.accepts("11 13 17"));
  // The last two found each other's values, in a ring that the first value does not reach.
  EXPECT_FALSE(scattered("fetch_exch", I32, "1", "0 0 0", "2 3 4").accepts("1 4 3"));
}

TEST(Warps, ShufflesStayInTheirPartOfTheWarp) {
  for (const auto& [operation, lane, right] : {std::tuple{"shfl", "5", "1 1 1 1 5 5 5 5"},
                                               {"shfl_up", "1", "0 0 1 2 4 4 5 6"},
                                               {"shfl_down", "2", "2 3 2 3 6 7 6 7"},
                                               {"shfl_xor", "4", "0 1 2 3 0 1 2 3"}}) {
    const Asked asked(std::string(operation) + "(a, m, l, w)", {{{"a"}, "0 1 2 3 4 5 6 7"},
                                                                {{"m", U32, Form::Scalar}, "255"},
                                                                {{"l", I32, Form::Scalar}, lane},
                                                                {{"w", I32, Form::Scalar}, "4"}});
    EXPECT_EQ(asked.text(), right) << operation;
  }
}

TEST(Warps, OnlyTheLanesOfTheMaskCount) {
  const auto among = [](const std::string& operation, Type type, const char* values, const char* masks) {
    return Asked(operation + "(a, m)", {{{"a", type}, values}, {{"m", U32}, masks}});
  };
  EXPECT_EQ(among("ballot", Bool, "1 1 0 1", "13 13 13 13").text(), "9 0 9 9");
  EXPECT_EQ(among("warp_sum", I32, "1 2 4 8", "5 10 5 10").text(), "5 10 5 10");
  EXPECT_EQ(among("match_any", I32, "7 3 7", "7 7 7").text(), "5 2 5");
  EXPECT_FALSE(among("warp_sum", I32, "1 2", "7 7").expected().is_safe);
  EXPECT_FALSE(among("warp_sum", I32, "1 2", "3 2").expected().is_safe);
}

TEST(Warps, ReduceEveryKindOfNumber) {
  const auto in_a_pair = [](const std::string& operation, Type type, const char* values) {
    return Asked(operation + "(a, m)", {{{"a", type}, values}, {{"m", U32, Form::Scalar}, "3"}});
  };
  EXPECT_EQ(in_a_pair("warp_sum", I64, "1099511627776 0").text(), "1099511627776 1099511627776");
  EXPECT_EQ(in_a_pair("warp_min", U64, "4294967296 5").text(), "5 5");
  EXPECT_EQ(in_a_pair("warp_xor", I8, "-1 3").text(), "-4 -4");
  EXPECT_EQ(in_a_pair("warp_max", F64, "1 nan").text(), "nan nan");
  EXPECT_EQ(in_a_pair("warp_sum", F32, "16777216 1").text(), "16777216~ 16777216~");
  const Asked zeros = in_a_pair("warp_sum", F32, "-0.0 -0.0");
  EXPECT_TRUE(zeros.accepts("0 0") && zeros.accepts("-0.0 -0.0"));
}

TEST(Pieces, AreThoseOfTheWhole) {
  for (const char* text : {"not(a)", "sum(i32(a))", "sum(i32(a), axis=0)", "sum(i32(a), axis=1)",
                           "cumsum(i32(a))", "cumsum(i32(a), axis=1)", "argmax(a)", "amax(a)"}) {
    const Asked asked(text, {{{"a", U8}, "3 0 9 4 4 1 7 99"}}, "cuda", {5, 11});
    Asked whole = asked;
    whole.trial.inputs[0].resize(55, 99);
    for (std::size_t i = 0; i < 54; ++i) whole.trial.inputs[0][i] = asked.trial.inputs[0][i % 7];
    const Column right = whole.expected().outputs[0].right;
    const PieceOracle oracle(asked.trial, asked.dialect);
    Column joined;
    while (joined.size() < right.size()) {
      const Expected piece =
          oracle.piece(joined.size(), std::min<std::size_t>(4, right.size() - joined.size()));
      joined.insert(joined.end(), piece.outputs[0].right.begin(), piece.outputs[0].right.end());
    }
    EXPECT_EQ(joined, right) << text;
  }
}

}  // namespace
}  // namespace lockstep
