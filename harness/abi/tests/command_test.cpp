#include <fmt/core.h>

#include "harness/tests/program.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;

class AbiCommand : public ProgramTest {
 protected:
  void SetUp() override {
    write_file(folder.path() / "a.h", "int cuInit(unsigned);\r\n");
    shell("lockstep abi a.h --target linux-x86_64");
    if (output.find("found no libclang") != std::string::npos) GTEST_SKIP() << output;
  }
};

TEST_F(AbiCommand, ExitsByWhatItFound) {
  EXPECT_EQ(shell("iconv -t UTF-16 a.h > b.h && lockstep abi b.h"), 0) << output;
  EXPECT_THAT(output, HasSubstr("0 complaints; checked 1 function; 0 not checked"));
  EXPECT_EQ(shell("lockstep abi a.h --target '*-x86' --json > out"), 1) << output;
  EXPECT_EQ(shell(R"(python3 -c 'import json; print(json.load(open("out"))["complaints"][0]["targets"])')"),
            0);
  EXPECT_EQ(output, "['windows-x86', 'mingw-x86']\n");
  EXPECT_EQ(shell("echo 'int mine(void);' > c.h && lockstep abi c.h --target linux-x86_64"), 2);
  EXPECT_THAT(output, HasSubstr("nothing was checked"));
}

TEST_F(AbiCommand, TakesMacrosAndFoldersAsACompilerDoes) {
  write_file(folder.path() / "more/flags.h", "typedef FLAGS flags;");
  write_file(folder.path() / "b.c", "#include <flags.h>\nint cuInit(flags);");
  EXPECT_EQ(shell("lockstep abi -I more -D FLAGS=int b.c --target linux-x86_64"), 0) << output;
  EXPECT_EQ(shell("lockstep abi -Imore -DFLAGS=short b.c --target linux-x86_64"), 1) << output;
  EXPECT_THAT(output, HasSubstr("a 16-bit integer"));
  EXPECT_EQ(shell("lockstep abi -I absent a.h"), 2);
  EXPECT_THAT(output, HasSubstr("no such folder"));
}

TEST_F(AbiCommand, OutlivesASourceThatLibclangCannotFinish) {
  std::string endless = "#define A0 1+\n";
  for (int n = 1; n <= 50; ++n) endless += fmt::format("#define A{0} A{1} A{1}\n", n, n - 1);
  write_file(folder.path() / "endless.c", endless + "#if A50 0\n#endif\n");
  EXPECT_EQ(shell("lockstep abi endless.c --timeout 1"), 2);
  EXPECT_THAT(output, HasSubstr("--timeout"));

  write_file(folder.path() / "deep.c", "int a = " + std::string(1'000'000, '~') + "0;");
  EXPECT_EQ(shell("ulimit -c 0; lockstep abi deep.c --target linux-x86_64"), 2);
  EXPECT_THAT(output, HasSubstr("too deep"));
}

TEST_F(AbiCommand, TheExamplePasses) {
  EXPECT_EQ(
      shell("python3 " LOCKSTEP_SOURCE_DIR "/examples/abi-manifest/emit.py > b.json && lockstep abi b.json"),
      0);
  EXPECT_THAT(output, HasSubstr("3 functions, 1 struct; 0 not checked"));
}

using AbiWithoutLibclang = ProgramTest;

TEST_F(AbiWithoutLibclang, SaysSoAndSkipsItsCases) {
  write_file(folder.path() / "a.h", "int cuInit(unsigned);");
  EXPECT_EQ(shell("LOCKSTEP_LIBCLANG=./absent.so lockstep abi a.h"), 2);
  EXPECT_THAT(output, HasSubstr("names no libclang"));
  EXPECT_EQ(
      shell("LOCKSTEP_LIBCLANG=./absent.so lockstep run --backend host abi/pointer/cudaFree/windows-x86"), 2);
  EXPECT_EQ(statuses().at("abi/pointer/cudaFree/windows-x86"), "skipped");
}

TEST_F(AbiCommand, WithoutHeadersCasesAreSkipped) {
  write_file(folder.path() / "driver-only/include/cuda.h", "#define CUDA_VERSION 13000\n");
  EXPECT_EQ(shell("lockstep run --backend host --toolkit driver-only 'abi/*/linux-x86_64'"), 2) << output;
  EXPECT_THAT(statuses(),
              testing::AllOf(testing::SizeIs(24), testing::Each(testing::Pair(testing::_, "skipped"))));
}

TEST_F(AbiCommand, AMissingStdcallFailsOnlyOn32BitWindows) {
  EXPECT_EQ(shell("lockstep run --backend host --fault declared-without-stdcall 'abi/pointer/*'"), 1)
      << output;
  for (const auto& [id, status] : statuses()) {
    const bool is_hit = id.starts_with("abi/pointer/cudaFree/") && id.ends_with("-x86");
    EXPECT_EQ(status, is_hit ? "fail" : "pass") << id;
  }
}

}  // namespace
}  // namespace lockstep
