// `lockstep explain`, from the outside.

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
        {"a a:i32=1,2,3 --observed 77777 --at 2", "no known cause fits"}}) {
    EXPECT_EQ(shell(std::string("lockstep explain ") + words), 0) << output;
    EXPECT_THAT(output, HasSubstr(text)) << words;
    EXPECT_THAT(output, Not(HasSubstr("usual fix"))) << words;
  }
}

TEST_F(ExplainCommand, AFoldIsNotBlamedForWhatNeverReachedIt) {
  ASSERT_EQ(shell("lockstep run reduce/sum/u8/whole --backend host --fault upload-of-whole-words"), 1)
      << output;
  EXPECT_THAT(output, Not(HasSubstr("cause: ")));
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
