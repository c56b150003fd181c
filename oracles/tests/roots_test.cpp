// What reductions, scans, atomics and warps must give. Each right value here was worked out apart from the
// oracle.

#include "oracles/statements/roots.hpp"

#include <gmock/gmock.h>

#include "base/tests/refusal.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/statements/pieces.hpp"
#include "oracles/tests/asked.hpp"

namespace lockstep {
namespace {

using enum Type;
using testing::HasSubstr;

std::string folded(const std::string& root, Type type, const std::string& values,
                   const std::string& dialect = "cuda") {
  return Asked(root + "(a)", {{{"a", type}, values}}, dialect).text();
}

Asked scattered(const std::string& root, Type type, const std::string& table, const std::string& places,
                const std::string& values) {
  return {root + "(t, i, a)", {{{"t", type, Form::Table}, table}, {{"i"}, places}, {{"a", type}, values}}};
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

TEST(Folds, AreOpenWhereAnotherOrderWouldDiffer) {
  EXPECT_EQ(folded("sum", F32, "16777214 1"), "16777215");
  EXPECT_EQ(folded("sum", F32, "16777216 1 -16777216"), "?");
  EXPECT_EQ(folded("sum", F16, "32768 -32768 32768"), "?");
  EXPECT_EQ(folded("prod", F32, "0x1p100 0x1p-100 0x1p100"), "?");
  EXPECT_EQ(folded("sum", I32, "2147483647 -1 1"), "?");
  EXPECT_EQ(folded("sum", I32, "2147483647 -1 1", "exact"), "2147483647");
  EXPECT_EQ(folded("sum", F32, "inf 1 -inf"), "nan");
  EXPECT_EQ(folded("cumsum", F8E4M3, "7 8 2"), "7 15 ?");
}

TEST(Folds, RunAlongEitherAxis) {
  for (const auto& [root, axis, right] : {std::tuple{"sum(a)", 0U, "5 7 9"},
                                          {"sum(a)", 1U, "6 15"},
                                          {"cumsum(a)", 0U, "1 2 3 5 7 9"},
                                          {"cumsum(a)", 1U, "1 3 6 4 9 15"}}) {
    Asked asked(root, {{{"a"}, "1 2 3 4 5 6"}});
    asked.program.rank = 2;
    asked.program.axis = axis;
    asked.shape = {2, 3};
    EXPECT_EQ(asked.text(), right);
  }
}

TEST(Roots, AreRefusedBeneathAnOperationOrWithWrongOperands) {
  const auto refusal = [](const char* text) { return refusal_of([&] { Asked(text, {{{"a"}, "1"}}); }); };
  EXPECT_THAT(refusal("neg(sum(a))"), HasSubstr("sum"));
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
  for (const auto& [root, lane, right] : {std::tuple{"shfl", "5", "1 1 1 1 5 5 5 5"},
                                          {"shfl_up", "1", "0 0 1 2 4 4 5 6"},
                                          {"shfl_down", "2", "2 3 2 3 6 7 6 7"},
                                          {"shfl_xor", "4", "0 1 2 3 0 1 2 3"}}) {
    const Asked asked(std::string(root) + "(a, m, l, w)", {{{"a"}, "0 1 2 3 4 5 6 7"},
                                                           {{"m", U32, Form::Scalar}, "255"},
                                                           {{"l", I32, Form::Scalar}, lane},
                                                           {{"w", I32, Form::Scalar}, "4"}});
    EXPECT_EQ(asked.text(), right) << root;
  }
}

TEST(Warps, OnlyTheLanesOfTheMaskCount) {
  const auto among = [](const std::string& root, Type type, const char* values, const char* masks) {
    return Asked(root + "(a, m)", {{{"a", type}, values}, {{"m", U32}, masks}});
  };
  EXPECT_EQ(among("ballot", Bool, "1 1 0 1", "13 13 13 13").text(), "9 0 9 9");
  EXPECT_EQ(among("warp_sum", I32, "1 2 4 8", "5 10 5 10").text(), "5 10 5 10");
  EXPECT_EQ(among("match_any", I32, "7 3 7", "7 7 7").text(), "5 2 5");
  EXPECT_FALSE(among("warp_sum", I32, "1 2", "7 7").expected().is_safe);
  EXPECT_FALSE(among("warp_sum", I32, "1 2", "3 2").expected().is_safe);
}

TEST(Warps, ReduceEveryKindOfNumber) {
  const auto in_a_pair = [](const std::string& root, Type type, const char* values) {
    return Asked(root + "(a, m)", {{{"a", type}, values}, {{"m", U32, Form::Scalar}, "3"}});
  };
  EXPECT_EQ(in_a_pair("warp_sum", I64, "1099511627776 0").text(), "1099511627776 1099511627776");
  EXPECT_EQ(in_a_pair("warp_min", U64, "4294967296 5").text(), "5 5");
  EXPECT_EQ(in_a_pair("warp_xor", I8, "-1 3").text(), "-4 -4");
  EXPECT_EQ(in_a_pair("warp_max", F64, "1 nan").text(), "nan nan");
  EXPECT_EQ(in_a_pair("warp_sum", F32, "16777216 1").text(), "? ?");
  const Asked zeros = in_a_pair("warp_sum", F32, "-0.0 -0.0");
  EXPECT_TRUE(zeros.accepts("0 0") && zeros.accepts("-0.0 -0.0"));
}

TEST(Pieces, AreThoseOfTheWhole) {
  constexpr std::optional<unsigned> kWhole;
  for (const auto& [text, axis] : {std::pair{"not(a)", kWhole},
                                   {"sum(i32(a))", kWhole},
                                   {"sum(i32(a))", 0U},
                                   {"sum(i32(a))", 1U},
                                   {"cumsum(i32(a))", kWhole},
                                   {"cumsum(i32(a))", 1U},
                                   {"argmax(a)", kWhole},
                                   {"amax(a)", kWhole}}) {
    Asked asked(text, {{{"a", U8}, "3 0 9 4 4 1 7 99"}});
    asked.program.rank = 2;
    asked.program.axis = axis;
    asked.shape = {5, 11};
    Asked whole = asked;
    whole.inputs[0].resize(55, 99);
    for (std::size_t i = 0; i < 54; ++i) whole.inputs[0][i] = asked.inputs[0][i % 7];
    const Column right = whole.expected().outputs[0];
    const PieceOracle oracle(asked.question(), asked.dialect);
    Column joined;
    while (joined.size() < right.size()) {
      const Expected piece =
          oracle.piece(joined.size(), std::min<std::size_t>(4, right.size() - joined.size()));
      joined.insert(joined.end(), piece.outputs[0].begin(), piece.outputs[0].end());
    }
    EXPECT_EQ(joined, right) << text;
  }
}

}  // namespace
}  // namespace lockstep
