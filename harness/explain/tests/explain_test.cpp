// `lockstep explain`, from the outside.

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include <fmt/core.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/tests/program.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;
using testing::Not;
using ExplainCommand = ProgramTest;

TEST_F(ExplainCommand, JsonHasTheRightValuesAndTheLikeliestCause) {
  ASSERT_EQ(
      shell("lockstep explain --json " LOCKSTEP_SOURCE_DIR "/fixtures/regressions/floor-div-overflow.toml"),
      0)
      << output;
  EXPECT_THAT(output, HasSubstr(R"("expected":["-1073741824","-1073741824"])"));
  EXPECT_THAT(output, HasSubstr(R"("causes":[{"id":"formula-overflows","summary":"An operation)"));
}

TEST_F(ExplainCommand, SaysWhetherValuesAreRightAllowedOrUnexplained) {
  for (const auto& [words, text] :
       {std::pair{"'add(a, b)' a:i8=100 b:i8=100", "-56"},
        {"'add(a, b)' a:i8=100 b:i8=100 --observed -56", "every observed value is right"},
        {"'exp2(a)' a:f32=1 --observed 2.0000002", "allows 1"},
        {"'exp2(a)' a:f32=1 --observed 2.5 --dialect exact", "wrong: 1 of 1"},
        {"'div_trunc(a, b)' a:f32=1 b:f32=0.1 --observed 10 --dialect torch",
         "every observed value is right"},
        {"'div_trunc(a, b)' a:f32=1 b:f32=0.1 --observed 12345 --dialect torch", "wrong: 1 of 1"},
        {"'rcp(a)' a:f32=3 --observed 'tensor([0.3333])' --json", R"("rounded":["out"])"},
        {"'rcp(a)' a:f32=3 --observed 0.33 --rounded true", "right as far as the printed digits show"},
        {"a a:i32=1,2,3 --observed 77777 --at 2", "no known cause fits"}}) {
    EXPECT_EQ(shell(std::string("lockstep explain ") + words), 0) << output;
    EXPECT_THAT(output, HasSubstr(text)) << words;
    EXPECT_THAT(output, Not(HasSubstr("usual fix"))) << words;
  }
}

TEST_F(ExplainCommand, AnAllowedValueWithNoCauseIsNotCalledWrong) {
  EXPECT_EQ(shell("lockstep explain 'amax(x)' x:f32=0,-0.0,-5 --observed 1000 --dialect numpy"), 0) << output;
  EXPECT_THAT(output, Not(HasSubstr("is wrong")));
}

TEST_F(ExplainCommand, WhatCannotBeJudgedIsNeitherAllowedNorGivenACause) {
  for (const auto& [words, reason] :
       {std::pair{"'cumsum(div_trunc(a, b))' a:i32=4,4 b:i32=2,0 --observed 9", "leave it out"},
        {"'fast_sin(a)' a:f32=4 --observed 4", "no document bounds"}}) {
    EXPECT_EQ(shell(std::string("lockstep explain ") + words), 0) << output;
    EXPECT_THAT(output, testing::AllOf(HasSubstr("not judged: 1 of 1"), HasSubstr(reason),
                                       Not(HasSubstr("cause")), Not(HasSubstr("allow"))));
    shell(std::string("lockstep explain --json ") + words);
    EXPECT_THAT(output, testing::AllOf(HasSubstr(R"("standings":["unjudged"])"),
                                       HasSubstr(R"("verdict":"unjudged")")));
  }
  shell("lockstep explain --json 'fast_sin(a)' a:f32=0,0,4 --observed 0,4,4");
  EXPECT_THAT(output, testing::AllOf(HasSubstr(R"(["right","wrong","unjudged"])"),
                                     HasSubstr(R"("verdict":"wrong")")));
}

TEST_F(ExplainCommand, WhatNoOrderAndNoRoundingGivesIsWrong) {
  for (const auto& [words, text] :
       {std::pair{"'sum(a)' a:f32=0.1,0.2,0.3 --observed 5", "wrong: 1 of 1"},
        {"'add(add(a, b), c)' a:f32=0.1 b:f32=0.2 c:f32=0.3 --observed 5", "wrong: 1 of 1"},
        {"'add(exp(a), b)' a:f32=1 b:f32=1 --observed nan", "wrong: 1 of 1"},
        {"'sum(exp(a))' a:f32=1,2 --observed 0", "wrong: 1 of 1"},
        {"'prod(a)' a:f32=0.1,0.2,0.3 --observed nan", "wrong: 1 of 1"},
        {"'sum(a)' a:f32=0.1,0.2,1.1234567 --observed 1.423", "--rounded true"}}) {
    EXPECT_EQ(shell(std::string("lockstep explain ") + words), 0) << output;
    EXPECT_THAT(output, HasSubstr(text)) << words;
  }
}

TEST_F(ExplainCommand, AnotherOrderOfASumIsAllowedButNotRight) {
  shell("lockstep explain --json 'sum(a)' a:f32=1e8,1,-1e8 --observed 0 --rounded false");
  EXPECT_THAT(output, HasSubstr(R"("verdict":"allowed")"));
}

TEST_F(ExplainCommand, AcceptsWhatEachOrderOfSummationGives) {
  for (std::array terms : {std::array{0.1F, 0.2F, 0.3F}, {0.1F, 0.6F, 0.7F}, {-1e8F, 1.0F, 1e8F}}) {
    const std::string values = fmt::format("{},{},{}", terms[0], terms[1], terms[2]);
    std::set<std::uint32_t> sums;
    for (bool more = true; more; more = std::ranges::next_permutation(terms).found)
      sums.insert(std::bit_cast<std::uint32_t>((terms[0] + terms[1]) + terms[2]));
    for (const std::uint32_t sum : sums) {
      shell(fmt::format("lockstep explain --json 'sum(a)' a:f32={} --observed {:#010x} --rounded false",
                        values, sum));
      EXPECT_THAT(output, testing::ContainsRegex(R"re("verdict":"(right|allowed)")re")) << values;
    }
  }
}

TEST_F(ExplainCommand, TakesSeveralStatementsAndShowsBroadcastInputsBesideEachResult) {
  shell(
      "lockstep explain --json 's = sum(a, axis=1); argmax(s)' 'a:i32=[[1, 2], [9, 0], [3, 4]]' --observed "
      "2");
  EXPECT_THAT(output, testing::AllOf(HasSubstr(R"("expected":["1"])"), HasSubstr(R"("verdict":"wrong")")));
  shell("lockstep explain 'output sums = add(a, b)' 'a:i32=[[10], [20]]' b:i32=1,2");
  EXPECT_THAT(output, testing::ContainsRegex("2 +20 +1 +21 "));
}

TEST_F(ExplainCommand, SpeaksOfTheOutputThatWasObserved) {
  const TemporaryFolder cases;
  const fs::path path = cases.path() / "copy.toml";
  write_file(path, "output = 'target'\nobserved = [[100, 101, 102], [3, 4, 5]]\n" +
                       read_file(LOCKSTEP_SOURCE_DIR "/fixtures/regressions/copy-then-change.toml"));
  EXPECT_EQ(shell("lockstep explain " + shell_word(path.string())), 0) << output;
  EXPECT_THAT(output, testing::AllOf(HasSubstr("target of: "), HasSubstr("wrong: 3 of 6")));
}

TEST_F(ExplainCommand, ASquareThatIsFusedThroughItsAbsoluteValueIsAllowedAndNamed) {
  shell(
      "lockstep explain --json 'add(a, abs(mul(b, b)))' a:f32=0x3dcccccc b:f32=0x3fe25800 --observed "
      "0x404e85e5");
  EXPECT_THAT(output,
              testing::AllOf(HasSubstr(R"("verdict":"allowed")"), HasSubstr(R"("id":"contraction")")));
}

TEST_F(ExplainCommand, AFoldIsNotBlamedForWhatNeverReachedIt) {
  ASSERT_EQ(shell("lockstep run reduce/sum/u8/whole --backend host --fault upload-of-whole-words"), 1)
      << output;
  EXPECT_THAT(output, Not(HasSubstr("  cause: ")));
}

TEST_F(ExplainCommand, BadUsageGetsItsCause) {
  for (const auto& [words, text] : {std::pair{"", "needs a case file"},
                                    {"missing.toml", "missing.toml"},
                                    {"a.toml b.toml", "one case file at a time"},
                                    {"a.toml --observed 1", "a case file has its own"}}) {
    EXPECT_EQ(shell(std::string("lockstep explain ") + words), 2) << words;
    EXPECT_THAT(output, HasSubstr(text));
  }
}

}  // namespace
}  // namespace lockstep
