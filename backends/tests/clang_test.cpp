// Finding clang, with shell scripts in its place, and what the real one makes of a kernel.
#include <cstdlib>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "backends/cuda/cuda_backend.hpp"
#include "backends/tests/thrown.hpp"
#include "program/text.hpp"

namespace lockstep::cuda {
namespace {

using enum NoResult::Kind;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// A PATH and a toolkit with nothing in them but scripts.
class FakeClang : public testing::Test {
 protected:
  FakeClang() {
    setenv("PATH", bin.c_str(), 1);
    script(toolkit / "bin/nvcc", "echo release 13.0, compute_75 compute_90 compute_100");
  }
  ~FakeClang() override { setenv("PATH", path_before.c_str(), 1); }

  static void script(const fs::path& path, const std::string& body) {
    write_file(path, "#!/bin/sh\n" + body + "\n");
    fs::permissions(path, fs::perms::owner_all);
  }

  void install(const std::string& name, const std::string& release,
               const std::string& target = "nvptx64") const {
    script(bin / name, fmt::format(R"(case $1 in
      --version) echo 'Some clang version {0} (1)' ;;
      --print-targets) echo '{1} - a target' ;;
      --print-resource-dir) echo '{2}' ;;
      --target=*) echo sm_35 sm_50 sm_75 sm_90 sm_90a ;;
      *) echo 'clang: error: GPU arch sm_35 is supported by CUDA versions between 7.0 and 11.8'; exit 1 ;;
    esac)",
                                   release, target, resources.string()));
  }

  [[nodiscard]] InstalledCompiler find(const std::string& program = "", bool ptx_only = false) const {
    return find_clang(program, toolkit, ptx_only).at(0);
  }

  std::string path_before = environment("PATH");
  TemporaryFolder folder;
  fs::path bin = folder.path() / "bin";
  fs::path toolkit = folder.path() / "cuda";
  fs::path resources = folder.path() / "lib/clang/19";
};

TEST_F(FakeClang, IsTheNewestOnThePathThatHasTheTarget) {
  install("clang++", "9.0.1");
  install("clang++-19", "19.1.7");
  install("clang++-18", "18.1.8");
  install("clang++-20", "20.1.0", "x86-64");
  install("clang++-wrapper", "21.1.0");
  script(bin / "clang++-22", "exit 1");
  EXPECT_THAT(find().path, EndsWith("/clang++-19"));
  EXPECT_EQ(find().clang.release, "19.1.7");
  EXPECT_EQ(find().version, 13000);
  EXPECT_THAT(refusal_of([&] { return find("clang++-18"); }),
              EndsWith("it is clang 18.1.8, and the oldest that Lockstep supports is 19"));
  EXPECT_EQ(find(bin / "clang++-wrapper").clang.release, "21.1.0");
}

TEST_F(FakeClang, OneThatIsMissingOrUnusableIsRefusedWithTheReason) {
  const auto refusal = [&](const std::string& program) { return refusal_of([&] { return find(program); }); };
  EXPECT_THAT(refusal(""), AllOf(StartsWith("found no clang++"), EndsWith("--clang PATH")));
  EXPECT_EQ(refusal("clang++-7"), "found no clang++-7 on the PATH");
  EXPECT_THAT(refusal(bin / "absent"), HasSubstr("cannot start"));
  script(bin / "g++", "echo g++ 12.2.0");
  EXPECT_THAT(refusal("g++"), EndsWith("it is not clang"));
  install("clang++", "19.1.7", "x86-64");
  EXPECT_THAT(refusal(""), HasSubstr("without the NVPTX target"));
  install("clang++", "19.1.7");
  script(toolkit / "bin/nvcc", "echo release 14.0, compute_100");
  EXPECT_THAT(refusal(""), HasSubstr("no architecture in common"));
}

TEST_F(FakeClang, OnlyPtxGoesBeyondTheArchitecturesOfPtxas) {
  install("clang++", "19.1.7");
  EXPECT_THAT(find().architectures, ElementsAre(75, 90));
  EXPECT_THAT(find("", true).architectures, ElementsAre(50, 75, 90));
}

TEST_F(FakeClang, ARefusalDoesNotTakeTheToolkitsVersionForClangs) {
  install("clang++", "19.1.7");
  const std::vector compilers{find()};
  EXPECT_THAT(
      refusal_of([&] { choose("clang", compilers, {}, 100, {}); }),
      StartsWith("clang 19.1.7 with CUDA 13.0 builds for compute_75 to compute_90, but not compute_100"));
  EXPECT_THAT(refusal_of([&] { choose("clang", compilers, Card{.arch = 90, .driver = 12040}, {}, {}); }),
              HasSubstr("needs CUDA 12.4 or older"));
}

TEST_F(FakeClang, OnlyAKernelThatCallsAnIntrinsicThatItLacksIsUnsupported) {
  install("clang++", "19.1.7");
  const Target target{.backend = "clang", .choice = {find(), 90}};
  const CompileContext compile_context{DiskCache(folder.path() / "cache"), folder.path(), Seconds(60)};
  // From here on it compiles nothing but an empty module.
  script(bin / "clang++", R"(while [ "$2" != -o ]; do shift; done
    while read -r line; do case $line in *__global__*) exit 1 ;; esac; done <"$1"; echo module >"$3")");
  const auto outcome = [&](const std::string& expression) {
    const Input surface{.name = "s", .route = Route::Surface, .texture = {.memory = TextureMemory::Array}};
    std::vector<Input> inputs{{"a", Type::F32}};
    if (expression.starts_with("surface")) inputs = {surface, {"x"}};
    const Program program = parse_program(expression, inputs);
    return no_result_of([&] { make_backend(target, compile_context, 1)->require(program); });
  };
  const fs::path header = resources / "include/__clang_cuda_device_functions.h";
  write_file(header, "float __tanf(float a);");
  EXPECT_EQ(outcome("fast_tanh(a)"), Unsupported);
  EXPECT_EQ(outcome("fast_sin(a)"), Failed);
  write_file(header, "float __tanhf(float a);");
  EXPECT_EQ(outcome("fast_tanh(a)"), Failed);

  const fs::path textures = resources / "include/__clang_cuda_texture_intrinsics.h";
  write_file(textures, "__itex1D");
  EXPECT_EQ(outcome("surface_read(s, x)"), Unsupported);
  write_file(textures, "__itex1D __isurf1Dread");
  EXPECT_EQ(outcome("surface_read(s, x)"), Failed);
}

TEST(MathOption, ClangHasNoFastMathThatMeansWhatNvccsDoes) {
  EXPECT_EQ(math_option("nvcc", "fast_math"), "--use_fast_math");
  EXPECT_THAT(refusal_of([] { math_option("clang", "fast_math"); }), HasSubstr("no equivalent"));
}

// With the clang and the toolkit of this machine.
class RealClang : public testing::Test {
 protected:
  void SetUp() override {
    const std::string refusal = refusal_of([&] { compilers = find_clang("", "", false); });
    if (refusal.starts_with("found no clang++")) GTEST_SKIP() << refusal;
    ASSERT_FALSE(compilers.empty()) << refusal;
  }

  [[nodiscard]] std::string divide(CodeKind code, const std::string& math = "") const {
    const TemporaryFolder folder;
    Compiler compiler = clang_compiler(choose("clang", compilers, {}, {}, code));
    if (!math.empty()) compiler.command.push_back(math_option("clang", math));
    return compile(compiler, R"(extern "C" __global__ void divide(float* a) { a[0] /= exp2f(a[1]); })",
                   {DiskCache(folder.path() / "cache"), folder.path(), Seconds(120)});
  }

  std::vector<InstalledCompiler> compilers;
};

TEST_F(RealClang, MakesPtxAndMachineCode) {
  EXPECT_THAT(divide(CodeKind::Ptx),
              AllOf(HasSubstr(".entry divide("), HasSubstr("div.rn.f32"), Not(HasSubstr(".ftz"))));
  EXPECT_THAT(divide(CodeKind::Cubin), AllOf(StartsWith("\177ELF"), HasSubstr(".text.divide")));
}

TEST_F(RealClang, FlushesInItsOwnCodeAndInLibdevice) {
  EXPECT_THAT(divide(CodeKind::Ptx, "ftz"),
              AllOf(HasSubstr("div.rn.ftz.f32"), HasSubstr("ex2.approx.ftz.f32")));
}

}  // namespace
}  // namespace lockstep::cuda
