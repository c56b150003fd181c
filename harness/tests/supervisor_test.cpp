// Whatever a driver or a compiler does, it costs one case and is reported as that.

#include <fmt/core.h>

#include "base/text.hpp"
#include "harness/tests/program.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kDriver = LOCKSTEP_MOCKS "/libcuda.so.1";

class Supervisor : public ProgramTest {
 protected:
  // Of these cases only `not` is unary.
  int run_with_driver(const std::string& variables, const std::string& options = "--code ptx") {
    return shell(
        fmt::format("env -u CUDA_VISIBLE_DEVICES {} lockstep run --libcuda {} --jobs 4 {} "
                    "integer/not/u32/edges 'integer/*or/u*/edges' 'integer/add/u*/edges'",
                    variables, shell_word(kDriver), options));
  }

  int run_on_card(const std::string& fault, const std::string& options = "--code ptx") {
    return run_with_driver("SIMULATED_CARDS=small+" + fault, options);
  }

  // The driver runs no kernel, so every case that reaches it in good order must fail for its unwritten
  // output.
  void expect_one(Status status, const std::string& cause) {
    for (const CaseResult& result : results()) {
      if (result.id == "integer/not/u32/edges") {
        EXPECT_EQ(result.status, status);
        EXPECT_THAT(result.message, HasSubstr(cause));
      } else {
        EXPECT_EQ(result.status, Status::Fail) << result.id;
        EXPECT_EQ(result.witness.value().actual.note, "as it was before the launch") << result.id;
      }
    }
  }
};

TEST_F(Supervisor, AStickyError) {
  EXPECT_EQ(run_on_card("sticky"), 1) << output;
  expect_one(Status::Crash, "error 700");
}

TEST_F(Supervisor, ACrash) {
  EXPECT_EQ(run_on_card("crashes"), 1) << output;
  expect_one(Status::Crash, "last words");
}

TEST_F(Supervisor, ACrashWhileLoading) {
  EXPECT_EQ(run_on_card("crashes-on-load"), 1) << output;
  expect_one(Status::Crash, "loaded this case's kernels");
}

TEST_F(Supervisor, AHang) {
  EXPECT_EQ(run_on_card("hangs", "--code ptx --timeout 3"), 1) << output;
  expect_one(Status::Timeout, "after 3 s");
}

TEST_F(Supervisor, CasesAreNotChargedForEachOthersTurns) {
  EXPECT_EQ(run_on_card("slow", "--code ptx --timeout 3"), 1) << output;
  EXPECT_THAT(statuses(), testing::Each(testing::Pair(testing::_, "fail")));
}

TEST_F(Supervisor, AMismatchOutlivesACrashWhileItIsShrunk) {
  EXPECT_EQ(run_on_card("crashes-later"), 1) << output;
  expect_one(Status::Crash, "signal 6");
  EXPECT_THAT(results(), testing::Each(testing::Field(&CaseResult::mismatched, testing::Gt(0))));
}

TEST_F(Supervisor, ADriverThatLoadsNothingOrHasNoMemoryAccusesNoCase) {
  for (const char* fault : {"loads-nothing", "full"}) {
    EXPECT_EQ(run_on_card(fault), 2) << output;
    EXPECT_THAT(statuses(), testing::Each(testing::Pair(testing::_, "skipped"))) << fault;
  }
}

TEST_F(Supervisor, OneTargetsTroubleLeavesTheNextItsRun) {
  EXPECT_EQ(run_on_card("loads-nothing", "--backend nvrtc --backend host"), 2);
  EXPECT_THAT(read_file(folder.path() / "lockstep-results/host/report.json"),
              HasSubstr(R"("status":"pass")"));
}

TEST_F(Supervisor, ADriverThatFailsNeverFallsBackToTheHost) {
  EXPECT_EQ(run_with_driver("SIMULATED_INIT=803", "--skip-without-gpu"), 2);
  EXPECT_THAT(output, HasSubstr("error 803"));
  EXPECT_EQ(run_with_driver("SIMULATED_INIT=abort", ""), 2);
  EXPECT_THAT(output, HasSubstr("signal 6"));
  EXPECT_FALSE(fs::exists(folder.path() / "lockstep-results"));
}

TEST_F(Supervisor, ADriverThatIsTooOldIsRefusedByName) {
  EXPECT_EQ(run_with_driver("SIMULATED_VERSION=11020"), 2);
  EXPECT_THAT(output, HasSubstr("that of CUDA 11.2, and the oldest that Lockstep supports is 11.4"));
}

TEST_F(Supervisor, NoDeviceIsSkippedOrRefusedAsAsked) {
  EXPECT_EQ(run_with_driver("SIMULATED_CARDS=", "--skip-without-gpu"), 77);
  EXPECT_EQ(run_with_driver("SIMULATED_CARDS=", "--require-gpu"), 2);
}

TEST_F(Supervisor, AHungCompiler) {
  write_file(folder.path() / "cxx",
             "for word; do [ -f \"$word\" ] && grep -q 'ls_byteswap(v' \"$word\" && exec sleep 20; done\n"
             "exec c++ \"$@\"\n");
  EXPECT_EQ(shell("CXX=\"sh $PWD/cxx\" lockstep run --backend host --timeout 3 'integer/b*/u32/edges'"), 1)
      << output;
  EXPECT_EQ(statuses(), (std::map<std::string, std::string>{{"integer/bitreverse/u32/edges", "pass"},
                                                            {"integer/byteswap/u32/edges", "timeout"}}));
}

TEST_F(Supervisor, ABrokenCompilerAccusesNoCaseAndReplacesTheOldReport) {
  ASSERT_EQ(shell("lockstep run --backend host integer/add/i8/edges"), 0) << output;
  write_file(folder.path() / "cxx", "[ \"$1\" = --version ] && echo broken\n");
  EXPECT_EQ(shell("CXX=\"sh $PWD/cxx\" lockstep run --backend host integer/add/i8/edges"), 2);
  EXPECT_THAT(output, HasSubstr("even an empty module"));
  EXPECT_EQ(results().at(0).status, Status::Skipped);
  EXPECT_THAT(read_file(folder.path() / "lockstep-results/host/report.json"),
              HasSubstr(R"("stopped":"cannot)"));
}

TEST_F(Supervisor, AnInterruptedRunKeepsWhatItFoundAndCleansUp) {
  // The first failure is printed before the next case hangs.
  const int status =
      shell(fmt::format("mkdir tmp; unset CUDA_VISIBLE_DEVICES; SIMULATED_CARDS=small+hangs TMPDIR=$PWD/tmp "
                        "lockstep run --libcuda {} --code ptx --jobs 1 integer/add/u8/edges "
                        "integer/not/u8/edges >log & until grep -qs replay log || ! kill -0 $!; do sleep "
                        "0.05; done; kill $!; wait $!",
                        shell_word(kDriver)));
  EXPECT_EQ(status, 128 + SIGTERM) << output;
  EXPECT_EQ(statuses(), (std::map<std::string, std::string>{{"integer/add/u8/edges", "fail"},
                                                            {"integer/not/u8/edges", "skipped"}}));
  EXPECT_TRUE(fs::is_empty(folder.path() / "tmp"));
}

TEST_F(Supervisor, ProgressIsShownOnlyOnATerminal) {
  const std::string run = "lockstep run --backend host integer/add/i8/edges integer/sub/i8/edges";
  ASSERT_EQ(shell("TERM=xterm script --quiet --return --command '" + run + "' /dev/null"), 0) << output;
  EXPECT_THAT(output, testing::ContainsRegex("1/2 cases, [0-9]+ s left"));
  ASSERT_EQ(shell(run), 0);
  EXPECT_THAT(output, Not(HasSubstr("\r")));
}

}  // namespace
}  // namespace lockstep
