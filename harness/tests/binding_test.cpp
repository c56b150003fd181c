// Bindings' adapters, on the simulated driver.

#include <fmt/core.h>

#include "base/text.hpp"
#include "harness/tests/program.hpp"

namespace lockstep {
namespace {

using testing::_;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::UnorderedElementsAre;

constexpr const char* kExample = LOCKSTEP_SOURCE_DIR "/examples/python-binding/binding.py";

// Only the first launches a kernel.
constexpr const char* kTwoCases = "run -j1 runtime/launch/none/shapes runtime/memory/none/too-much";

// The driver runs no code, so this one fails if it gets as far as a launch.
constexpr const char* kKernelCase = "run integer/add/i32/edges";

class Bindings : public ProgramTest {
 protected:
  int simulated(const std::string& arguments, const std::string& driver = "libcuda.so.1") {
    // Each case starts Python, and a version manager's shim would double that time.
    static const std::string kPython =
        shell("python3 -c 'import sys; print(sys.executable)'") == 0 ? first_line(output) : "";
    return shell(
        fmt::format("rm -rf lockstep-results; unset CUDA_VISIBLE_DEVICES; PATH={}:$PATH lockstep {} --code "
                    "ptx --libcuda {}",
                    shell_word(fs::path(kPython).parent_path().string()), arguments,
                    shell_word(LOCKSTEP_MOCKS "/" + driver)));
  }

  // With the example, after one more statement. `B` is its class.
  int altered(const std::string& statement, const std::string& arguments) {
    write_file(folder.path() / "my binding.py",
               replace_all(read_file(kExample), "serve(MyBinding())",
                           fmt::format("import atexit, time\nB = MyBinding\n{}\nserve(B())", statement)));
    return simulated(arguments + " --binding 'my binding.py'");
  }

  // Without their suite's name. Whether NVML is there depends on the machine.
  [[nodiscard]] std::vector<std::string> cases_that(bool pass) const {
    std::vector<std::string> ids;
    for (const auto& [id, status] : statuses()) {
      if ((status == "pass") == pass && !id.ends_with("/nvml")) ids.push_back(id.substr(id.find('/') + 1));
    }
    return ids;
  }

  void expect_only_the_launch(const std::string& status, const std::string& cause) const {
    const std::vector<CaseResult> all = results();
    ASSERT_EQ(all.size(), 2U) << output;
    for (const CaseResult& result : all) {
      const bool launches = result.id == "runtime/launch/none/shapes";
      EXPECT_EQ(name_of(result.status), launches ? status : "pass") << result.id << '\n' << output;
      EXPECT_THAT(result.message, HasSubstr(launches ? cause : ""));
    }
  }
};

class HaskellBinding : public Bindings {
 protected:
  void SetUp() override {
    if (!fs::exists(installation_root() / "libexec/lockstep/lockstep-binding-haskell"))
      GTEST_SKIP() << "this build had no GHC";
  }
};

TEST_F(Bindings, GetNoCreditForCasesThatNeverCallThem) {
  EXPECT_EQ(altered("", "run 'abi/enum/*' runtime/compile/i32/source"), 2) << output;
  EXPECT_THAT(statuses(), testing::Each(Pair(_, "unsupported")));
}

TEST_F(Bindings, AreRefusedWithNoCard) {
  EXPECT_EQ(shell("CUDA_VISIBLE_DEVICES=-1 lockstep run 'runtime/*' --binding " + shell_word(kExample)), 2);
  EXPECT_THAT(output, HasSubstr("needs a card"));
}

TEST_F(Bindings, OneThatKeepsItsModulesGrows) {
  EXPECT_EQ(altered("B.unload_module = lambda *_, **__: None", "run runtime/memory/none/growth --reruns 0"),
            1)
      << output;
  EXPECT_THAT(output, HasSubstr("grow without end"));
}

TEST_F(Bindings, PassUnderCTestOnlyWithACard) {
  write_file(folder.path() / "CMakeLists.txt",
             fmt::format(R"(
      cmake_minimum_required(VERSION 3.20)
      project(Mine NONE)
      enable_testing()
      add_executable(Lockstep::lockstep IMPORTED)
      set_target_properties(Lockstep::lockstep PROPERTIES IMPORTED_LOCATION [[{}/bin/lockstep]])
      include([[{}/cmake/package/LockstepAddTests.cmake]])
      lockstep_add_tests(mine BINDING [[{}]] CASES runtime/copy/u8/odd))",
                         installation_root().string(), LOCKSTEP_SOURCE_DIR, kExample));
  ASSERT_EQ(shell("cmake -S . -B build"), 0) << output;
  const std::string ctest =
      fmt::format("LD_LIBRARY_PATH={} ctest --test-dir build", shell_word(LOCKSTEP_MOCKS));
  EXPECT_EQ(shell("CUDA_VISIBLE_DEVICES=-1 " + ctest), 0) << output;
  EXPECT_THAT(output, testing::ContainsRegex("mine.runtime[ .*]*Skipped"));
  EXPECT_EQ(shell("CUDA_VISIBLE_DEVICES=0 " + ctest + " -R runtime"), 0) << output;
  EXPECT_THAT(output, testing::ContainsRegex("mine.runtime[ .]*Passed"));
}

TEST_F(HaskellBinding, PassesTheRuntimeSuite) {
  EXPECT_EQ(simulated("run 'runtime/*' --binding haskell"), 0) << output;
  // These are for array libraries, for bindings that have NVRTC, and for Lockstep's own compilers.
  EXPECT_THAT(cases_that(false),
              UnorderedElementsAre("compile/i32/adapter", "compile/i32/source", "pool/none/release",
                                   "pool/none/too-much", "stream/u8/library"));
  EXPECT_EQ(simulated("doctor --binding haskell"), 0) << output;
}

TEST_F(HaskellBinding, CallsAMissingSymbolUnsupported) {
  EXPECT_EQ(simulated("run runtime/error/none/names --binding haskell", "libleast_driver.so"), 2) << output;
  EXPECT_THAT(statuses(), ElementsAre(Pair(_, "unsupported")));
  EXPECT_THAT(results().at(0).message, HasSubstr("the driver has no cuGetErrorName"));
}

TEST_F(Bindings, TheExamplePassesWhatItHasVerbsFor) {
  EXPECT_EQ(simulated("run 'runtime/*' --binding " + shell_word(kExample)), 0) << output;
  EXPECT_THAT(output, HasSubstr("mybinding binding"));
  for (const CaseResult& result : results()) {
    if (result.status != Status::Pass && result.id != "runtime/compile/i32/source") {
      EXPECT_THAT(result.message, HasSubstr("mybinding has no verb")) << result.id;
    }
  }
  EXPECT_THAT(cases_that(true),
              testing::IsSupersetOf({"start/none/fork-after", "start/none/threads", "launch/none/structs",
                                     "launch/none/shapes", "copy/u8/past-2e32", "memory/u8/model",
                                     "stream/none/order", "error/none/codes"}));
}

TEST_F(Bindings, OneThatDiesCostsOnlyItsCase) {
  const std::string dies = "B.launch = lambda *_: (print('last words', flush=True), os.abort())";
  EXPECT_EQ(altered(dies, kTwoCases), 1) << output;
  expect_only_the_launch(
      "crash", "signal 6 (Aborted), and did not answer 'launch'\nthe last that it printed:\nlast words");
  EXPECT_EQ(altered(dies, kKernelCase), 1) << output;
  EXPECT_THAT(statuses(), ElementsAre(Pair(_, "crash")));
}

TEST_F(Bindings, OneThatHangsCostsOnlyItsCase) {
  EXPECT_EQ(altered("B.launch = lambda *_: time.sleep(60)", fmt::format("{} --timeout 3", kTwoCases)), 1)
      << output;
  expect_only_the_launch("timeout", "did not answer 'launch' within 3 s");
}

TEST_F(Bindings, AnExceptionIsToldByItsFirstCauseThatSaysAnything) {
  EXPECT_EQ(altered("def launch(*_):\n  cause = ValueError('no such grid'); cause.__cause__ = KeyError()\n"
                    "  raise RuntimeError('it failed') from cause\nB.launch = launch",
                    kTwoCases),
            1)
      << output;
  expect_only_the_launch("fail", "ValueError: no such grid");
}

TEST_F(Bindings, WhatOneLacksIsUnsupported) {
  const std::vector<std::array<std::string, 2>> lacks{
      {"del B.launch, B.synchronize", "mybinding has no verb 'launch'"},
      {"B.launch = lambda *_: call('cuLaunchOfALaterRelease')", "the driver has no cuLaunchOfALaterRelease"},
      {"def launch(*_): raise Refused(801, 'NOT_SUPPORTED')\nB.launch = launch", "NOT_SUPPORTED"}};
  for (const auto& [statement, cause] : lacks) {
    SCOPED_TRACE(statement);
    EXPECT_EQ(altered(statement, kTwoCases), 0) << output;
    expect_only_the_launch("unsupported", cause);
    EXPECT_EQ(altered(statement, kKernelCase), 2) << "nothing was judged\n" << output;
    EXPECT_THAT(statuses(), ElementsAre(Pair(_, "unsupported")));
  }
}

TEST_F(Bindings, ADriverWithOnlyTheDocumentedCallsRunsKernels) {
  EXPECT_EQ(simulated(fmt::format("{} runtime/fill/u8/odd", kKernelCase), "libleast_driver.so"), 1) << output;
  EXPECT_THAT(output, HasSubstr("values are wrong"));
  EXPECT_THAT(statuses(), ElementsAre(Pair(_, "fail"), Pair("runtime/fill/u8/odd", "unsupported")));
}

TEST_F(Bindings, ABadNameOrCommandIsAnError) {
  EXPECT_EQ(simulated("run 'runtime/*' --binding haskel"), 2);
  EXPECT_THAT(output, AllOf(HasSubstr("haskel"), HasSubstr("haskell")));
  EXPECT_EQ(simulated("run 'runtime/*' --binding ./absent"), 2);
  EXPECT_THAT(output, HasSubstr("./absent was not found"));
  EXPECT_EQ(simulated("run 'runtime/*' --binding " +
                      shell_word(LOCKSTEP_SOURCE_DIR "/harness/tests/mock_adapter.py")),
            2);
  EXPECT_THAT(output, HasSubstr("--backend"));
  EXPECT_EQ(altered("B.name = 'driver'", "run 'runtime/*'"), 2);
  EXPECT_THAT(output, HasSubstr("two bindings call themselves driver"));
}

TEST_F(Bindings, AFailureIsReplayedThroughTheSameBinding) {
  const std::string cuts = "B.allocate = lambda _, size: made_by('cuMemAlloc_v2', c_size_t(size % 2**32))";
  EXPECT_EQ(altered(cuts, "run runtime/memory/none/too-much"), 1) << output;
  const CaseResult failure = results().at(0);
  EXPECT_THAT(failure.message, HasSubstr("gave success, not error 2"));
  EXPECT_THAT(failure.replay, HasSubstr("/my binding.py'"));
  EXPECT_EQ(shell("unset CUDA_VISIBLE_DEVICES; " + failure.replay), 1) << output;
  EXPECT_EQ(results("lockstep-results/replay").at(0).message, failure.message);
}

TEST_F(Bindings, SlipsThatLookLikeSuccessOrLikeAFullCardFail) {
  const char* slips = R"(
def compile(_, text, callee):
  if callee != 'abs': raise Refused(6, log='a warning\n' * 1000 + callee)
B.compile = compile
B.fill = lambda _, at, value, size: libcuda.cuMemsetD8_v2(c_uint64(at), value, c_size_t(size)) and None
B.copy_async = lambda _, to, at, size, on: call('cuMemcpyDtoDAsync_v2', *map(c_uint64, (to, at, size % 2**32, on)))
B.synchronize_stream = lambda _, stream: call('cuStreamSynchronize', c_void_p(stream))
B.create_event = lambda _: made_by('cuEventCreate', 0)
B.record_event = lambda _, event, stream: call('cuEventRecord', c_void_p(event), c_void_p(stream))
B.synchronize_event = lambda *_: None)";
  EXPECT_EQ(
      altered(slips, "run 'runtime/*/overruns' 'runtime/*/past-2e32' 'runtime/*/wait' 'runtime/*/adapter'"),
      1);
  EXPECT_THAT(cases_that(true), ElementsAre("compile/i32/adapter")) << "a long log is no slip";
  for (const char* slip :
       {"filling past an allocation's end gave success", "a queued copy of over 4 GiB left the wrong bytes",
        "waiting for an event came back before the work was done"})
    EXPECT_THAT(output, HasSubstr(slip));
}

TEST_F(Bindings, LackOfMemoryThatACProgramDoesNotMeetIsAFailure) {
  EXPECT_EQ(altered("def allocate(*_): raise Refused(2)\nB.allocate = allocate", "run runtime/copy/u8/odd"),
            1)
      << output;
  EXPECT_THAT(output, HasSubstr("where a C program gets them"));
}

TEST_F(Bindings, TheDoctorNamesASlipInTheProtocol) {
  EXPECT_EQ(altered("", "doctor"), 0) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("mybinding 1.0, with 13 verbs"), HasSubstr("it runs a kernel")));
  EXPECT_EQ(altered("B.features = ['load_lag']; call('cuInit', 0); atexit.register(os._exit, 9); B.download "
                    "= lambda *_: None",
                    "doctor"),
            1);
  for (const char* problem :
       {"load_lag", "the driver is started before 'init'", "status 9 on its way out",
        "byte 0 of 3000001 did not come back", "the kernel was to write 0x81422418, and there is 0x0"})
    EXPECT_THAT(output, HasSubstr(problem));
  EXPECT_EQ(altered("import a_missing_library", "doctor"), 1);
  EXPECT_THAT(output, HasSubstr("No module named 'a_missing_library'"));
}

}  // namespace
}  // namespace lockstep
