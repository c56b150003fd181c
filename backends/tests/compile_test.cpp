// Choosing a compiler, and building modules with shell scripts in its place.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "backends/bindings/native.hpp"
#include "backends/cuda/cuda_backend.hpp"
#include "backends/cuda/modules.hpp"
#include "backends/tests/thrown.hpp"
#include "program/text.hpp"

namespace lockstep::cuda {
namespace {

using enum NoResult::Kind;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const InstalledCompiler kOld{"old", 11080, {35, 50, 70, 75, 80, 86, 87, 89, 90}};
const InstalledCompiler kMiddle{"middle", 12090, {50, 70, 75, 80, 86, 87, 89, 90, 100, 120}};
const InstalledCompiler kNew{"new", 13000, {75, 80, 86, 87, 89, 90, 100, 110, 120}};
const std::vector<InstalledCompiler> kAll{kMiddle, kNew, kOld};

Card card(int arch, Version driver) { return {.arch = arch, .driver = driver}; }

// The choice in words, or why there is none.
std::string chosen(const std::vector<InstalledCompiler>& compilers, const std::optional<Card>& on,
                   std::optional<int> arch = {}, std::optional<CodeKind> code = {}) {
  try {
    const Choice choice = choose("NVRTC", compilers, on, arch, code);
    return fmt::format("{} {} {} {}", version_text(choice.compiler.version), choice.arch,
                       name_of(choice.code), name_of(choice.reach));
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Choice, IsTheNewestThatKnowsTheCard) {
  EXPECT_EQ(chosen(kAll, card(90, 13000)), "13.0 90 cubin native");
  EXPECT_EQ(chosen(kAll, card(70, 13000)), "12.9 70 cubin native");
  EXPECT_EQ(chosen(kAll, card(35, 11040)), "11.8 35 cubin native");
}

TEST(Choice, ADriverTakesMachineCodeOfItsMajorVersionButNoNewerPtx) {
  EXPECT_EQ(chosen(kAll, card(90, 12020)), "12.9 90 cubin native");
  EXPECT_EQ(chosen(kAll, card(90, 12020), {}, CodeKind::Ptx), "11.8 90 ptx native");
  EXPECT_EQ(chosen(kAll, card(90, 12090), {}, CodeKind::Ptx), "12.9 90 ptx native");
}

TEST(Choice, AnOlderArchitectureIsReachedThroughPtx) {
  EXPECT_EQ(chosen(kAll, card(90, 13000), 75), "13.0 75 ptx jit");
  EXPECT_EQ(chosen(kAll, card(90, 13000), 50), "12.9 50 ptx jit");
  EXPECT_EQ(chosen({kOld}, card(120, 13000)), "11.8 90 ptx jit");
}

TEST(Choice, CodeThatTheCardCannotRunIsOnlyCompiled) {
  EXPECT_EQ(chosen(kAll, card(90, 12020), 120), "13.0 120 cubin compile-only");
  EXPECT_EQ(chosen(kAll, card(90, 13000), 80, CodeKind::Cubin), "13.0 80 cubin compile-only");
  EXPECT_EQ(chosen(kAll, card(89, 13000), 87, CodeKind::Cubin), "13.0 87 cubin compile-only");
  EXPECT_EQ(chosen(kAll, card(87, 13000), 80, CodeKind::Cubin), "13.0 80 cubin compile-only");
  EXPECT_THAT(chosen(kAll, card(89, 13000), 80, CodeKind::Cubin), Not(EndsWith("compile-only")));
}

TEST(Choice, WithNoCardEverythingIsOnlyCompiled) {
  EXPECT_EQ(chosen(kAll, {}), "13.0 75 cubin compile-only");
  EXPECT_EQ(chosen(kAll, {}, 35, CodeKind::Ptx), "11.8 35 ptx compile-only");
}

TEST(Choice, ARefusalNamesTheVersionNeeded) {
  EXPECT_EQ(
      chosen({kNew}, card(90, 12040)),
      "compute_90 with this driver needs NVRTC 12.4 or older (found 13.0; give another with --nvrtc PATH)");
  EXPECT_THAT(chosen({kNew}, card(70, 13000)), HasSubstr("compute_70 needs NVRTC 11.8 to 12.9"));
  EXPECT_THAT(chosen({kOld}, {}, 120), HasSubstr("compute_120 needs NVRTC 12.8 or newer"));
  EXPECT_THAT(chosen(kAll, {}, 91), HasSubstr("the nearest is 'compute_90'"));
  EXPECT_EQ(chosen({}, {}), "found no NVRTC");
}

void write_script(const fs::path& path, const std::string& body) {
  write_file(path, "#!/bin/sh\n" + body + "\n");
  fs::permissions(path, fs::perms::owner_all);
}

TEST(Toolkit, NvccIsAskedWhatItIs) {
  const TemporaryFolder toolkit;
  const auto find = [&] { return find_nvcc(toolkit.path()); };
  EXPECT_THAT(refusal_of(find), HasSubstr("has no nvcc"));
  write_script(toolkit.path() / "bin/nvcc", "echo no licence; exit 1");
  EXPECT_THAT(refusal_of(find), EndsWith("nvcc: no licence"));
  write_script(toolkit.path() / "bin/nvcc", R"(case $1 in
    --version) echo 'Cuda compilation tools, release 12.8, V12.8.93' ;;
    *) printf 'compute_%s\n' 100 50 90 ;;
  esac)");
  const InstalledCompiler nvcc = find().at(0);
  EXPECT_EQ(nvcc.version, 12080);
  EXPECT_THAT(nvcc.architectures, ElementsAre(50, 90, 100));
}

TEST(Toolkit, AnNvccThatIsTooOldIsRefusedByName) {
  const TemporaryFolder toolkit;
  const auto refusal = [&](const std::string& release, const std::string& listing) {
    write_script(toolkit.path() / "bin/nvcc",
                 fmt::format("case $1 in --version) echo release {}, V1 ;; *) {} ;; esac", release, listing));
    return refusal_of([&] { return find_nvcc(toolkit.path()); });
  };
  EXPECT_THAT(refusal("11.7", "echo compute_80"),
              EndsWith("it is nvcc 11.7, and the oldest that Lockstep supports is 11.8"));
  EXPECT_THAT(refusal("10.2", "echo Unknown option; exit 1"), HasSubstr("it is nvcc 10.2"));
  EXPECT_THAT(refusal("11.8", "echo compute_80"), Not(HasSubstr("cannot use")));
}

TEST(Toolkit, WhatAnOldNvrtcLacksIsSkipped) {
  Program program{.inputs = {{"a", Type::U32}}};
  program.outputs.push_back({"out", {parse_expression("dot4(a, a, a)", program)}});
  const TemporaryFolder folder;
  const auto outcome = [&](Version version) {
    Target target{.backend = "nvrtc", .choice = choose("NVRTC", find_nvrtc({}, ""), {}, 75, {})};
    target.choice.compiler.version = version;
    const CompileContext compile_context{DiskCache(folder.path()), folder.path(), Seconds(60)};
    return no_result_of([&] { make_backend(target, compile_context, 1)->require(program); });
  };
  EXPECT_EQ(outcome(12020), Skipped);
  EXPECT_EQ(outcome(12030), std::nullopt);
}

TEST(Toolkit, TheRuntimeIsTheNewestThatTheDriverServes) {
  const TemporaryFolder toolkit;
  for (const std::string version : {"12.4.127", "12.9.79", "13.0.96"}) {
    write_file(toolkit.path() / "lib64" / ("libcudart.so." + version), "");
  }
  EXPECT_THAT(find_runtime(toolkit.path(), 12020), EndsWith(".so.12.9.79"));
  EXPECT_THAT(find_runtime(toolkit.path(), 13000), EndsWith(".so.13.0.96"));
  EXPECT_THAT(refusal_of([&] { find_runtime(toolkit.path(), 11080); }), HasSubstr("CUDA 11 or older"));
}

// Each of this machine's compilers, with a folder of headers that comes before another.
class CachedModule : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const auto first = [](const std::vector<InstalledCompiler>& found) {
      return choose("it", found, {}, {}, CodeKind::Ptx);
    };
    const std::string refusal = refusal_of([&] {
      if (GetParam() == "host") compiler = host_compiler(find_host_compiler());
      if (GetParam() == "nvrtc") compiler = nvrtc_compiler(first(find_nvrtc({}, "")));
      if (GetParam() == "nvcc") compiler = nvcc_compiler(first(find_nvcc("")));
      if (GetParam() == "clang") compiler = clang_compiler(first(find_clang("", "", false)));
    });
    if (refusal.starts_with("found no clang++")) GTEST_SKIP() << refusal;
    ASSERT_FALSE(compiler.command.empty()) << refusal;
    compiler = with_headers(with_headers(compiler, folder.path() / "early"), folder.path() / "late");
    write_file(header, "#define VALUE 1\n");
    fs::create_directory(folder.path() / "early");
  }

  // With no scratch folder, only the cache can give it.
  [[nodiscard]] bool is_cached() const {
    return !refusal_of([&] {
              build(folder.path() / "absent");
            }).starts_with("cannot make a temporary folder");
  }

  // As a new run would.
  void build(const fs::path& scratch) const {
    compile(compiler, "#include <mine.h>\n", {DiskCache(folder.path() / "cache"), scratch, Seconds(120)});
  }

  TemporaryFolder folder;
  fs::path header = folder.path() / "late/mine.h";
  Compiler compiler;
};

TEST_P(CachedModule, HoldsOnlyWhileItsHeadersAndOptionsAreTheSame) {
  build(TemporaryFolder().path());
  EXPECT_TRUE(is_cached());

  const fs::file_time_type time = fs::last_write_time(header);
  std::ofstream(header) << "#define VALUE 2\n";
  fs::last_write_time(header, time);
  EXPECT_FALSE(is_cached());
  write_file(header, "#define VALUE 1\n");
  EXPECT_TRUE(is_cached());

  write_file(folder.path() / "early/mine.h", "");
  EXPECT_FALSE(is_cached());
  fs::remove(folder.path() / "early/mine.h");

  setenv("NVCC_APPEND_FLAGS", "--use_fast_math", 1);
  EXPECT_FALSE(is_cached());
  unsetenv("NVCC_APPEND_FLAGS");
}

INSTANTIATE_TEST_SUITE_P(, CachedModule, testing::Values("host", "nvrtc", "nvcc", "clang"),
                         [](const auto& one) { return one.param; });

class Modules : public testing::Test {
 protected:
  // Enough kernels for several modules, and for several rounds of splitting.
  Modules() {
    for (int n = 0; n < 200; ++n) kernels.push_back({fmt::format("k{}", n), fmt::format("k{}\n", n)});
    write_file(runs_file(), "");
  }

  // A compiler that does `mischief` if its source has the word "guilty", and otherwise writes a module.
  [[nodiscard]] Compiler compiler(const std::string& mischief = ":") const {
    return script(fmt::format(R"(if grep -q guilty "$1"; then {}; fi; echo module >"$2")", mischief));
  }

  [[nodiscard]] Compiler script(const std::string& body) const {
    return {"script", {"sh", "-c", R"(echo >>"$0"; )" + body, runs_file(), "SOURCE", "OUTPUT"}, "1"};
  }

  void build(const Compiler& with, bool as_ptx = false) {
    std::vector<BuiltKernel*> pointers;
    pointers.reserve(kernels.size());
    const Recipe recipe{with, "prelude\n"};
    for (BuiltKernel& kernel : kernels) {
      kernel.recipe = as_ptx ? nullptr : &recipe;
      pointers.push_back(&kernel);
    }
    ModuleBuilder builder(compile_context, nullptr, 2);
    builder.build(pointers, [&](std::size_t done, std::size_t total) {
      EXPECT_EQ(total, kernels.size());
      progress.push_back(done);
    });
  }

  // The names of the kernels that failed, each of which must have failed in that way.
  [[nodiscard]] std::vector<std::string> failed(NoResult::Kind kind) const {
    std::vector<std::string> names;
    for (const BuiltKernel& kernel : kernels) {
      if (!kernel.failure) continue;
      EXPECT_EQ(kernel.failure->kind, kind) << kernel.name << ": " << kernel.failure->what();
      names.push_back(kernel.name);
    }
    return names;
  }

  [[nodiscard]] fs::path runs_file() const { return folder.path() / "runs"; }
  [[nodiscard]] std::size_t runs() const { return read_file(runs_file()).size(); }

  TemporaryFolder folder;
  CompileContext compile_context{DiskCache(folder.path() / "cache"), folder.path(), Seconds(60)};
  std::vector<BuiltKernel> kernels;
  std::vector<std::size_t> progress;
};

TEST_F(Modules, AreBuiltInBatchesAndThenComeFromTheCache) {
  build(compiler());
  const std::size_t first = runs();
  EXPECT_GT(first, 1U);
  EXPECT_LT(first, 8U);
  build(compiler());
  EXPECT_EQ(runs(), first);
  EXPECT_THAT(failed(Failed), IsEmpty());
}

TEST_F(Modules, AChangedKernelOrCompilerIsNotServedFromTheCache) {
  Compiler with = compiler();
  build(with);
  const std::size_t first = runs();
  kernels[70].text += "changed\n";
  build(with);
  EXPECT_EQ(runs(), first + 1);
  with.identity = "2";
  build(with);
  EXPECT_EQ(runs(), (2 * first) + 1);
  with.command.emplace_back("--option");
  build(with);
  EXPECT_EQ(runs(), (3 * first) + 1);
}

TEST_F(Modules, AKernelThatDoesNotCompileCostsOnlyItself) {
  for (const std::size_t n : {0, 77, 78, 199}) kernels[n].text = "guilty\n";
  build(compiler(R"(echo "$1(3): error: no such type"; exit 1)"));
  ASSERT_THAT(failed(Failed), ElementsAre("k0", "k77", "k78", "k199"));
  // An error is known by its first line, which has the diagnostic and not its place in the batch.
  EXPECT_STREQ(kernels[77].failure->what(),
               "script exited with status 1: error: no such type\nmodule.cu(3): error: no such type");
  EXPECT_TRUE(std::ranges::is_sorted(progress));
  EXPECT_EQ(progress.back(), kernels.size());
}

TEST_F(Modules, AKernelThatCrashesTheCompilerCostsOnlyItself) {
  kernels[77].text = "guilty\n";
  build(compiler("kill -KILL $$"));
  EXPECT_THAT(failed(Crashed), ElementsAre("k77"));
}

TEST_F(Modules, AKernelThatHangsTheCompilerCostsOnlyItself) {
  // The limit is waited out in each round, yet must leave the innocent ample time on a busy machine.
  kernels.resize(3);
  compile_context.limit = Seconds(2);
  kernels[1].text = "guilty\n";
  build(compiler("sleep 600"));
  EXPECT_THAT(failed(TimedOut), ElementsAre("k1"));
}

TEST_F(Modules, SuccessWithNoModuleIsAFailure) {
  kernels[77].text = "guilty\n";
  for (const char* mischief : {"exit 0", R"(: >"$2"; exit 0)"}) {
    build(compiler(mischief));
    ASSERT_THAT(failed(Failed), ElementsAre("k77")) << mischief;
    EXPECT_THAT(kernels[77].failure->what(), HasSubstr("wrote no module"));
  }
}

TEST_F(Modules, ACompilerThatCompilesNothingIsAnErrorAndNoKernelPassesOrIsBlamed) {
  for (const std::size_t count : {200, 1}) {
    kernels.resize(count);
    EXPECT_THAT(refusal_of([&] { build(script("echo no licence; exit 1")); }),
                AllOf(HasSubstr("even an empty module"), HasSubstr("no licence")));
    EXPECT_EQ(failed(Skipped).size(), count);
  }
  EXPECT_THAT(refusal_of([&] { build({"absent", {folder.path() / "absent"}}); }), HasSubstr("cannot start"));
}

TEST_F(Modules, ACompilerThatBreaksLaterIsStillAnError) {
  const Compiler with = script(R"(! test -e "$0.broken" && ! grep -q guilty "$1" && echo module >"$2")");
  const Recipe recipe{with, ""};
  kernels[1].recipe = kernels[2].recipe = &recipe;
  ModuleBuilder builder(compile_context, nullptr, 1);
  const auto build_one = [&](BuiltKernel* kernel) { builder.build({&kernel, 1}, [](auto, auto) {}); };
  kernels[1].text = "guilty\n";
  build_one(&kernels[1]);
  EXPECT_THAT(failed(Failed), ElementsAre("k1"));
  write_file(runs_file() += ".broken", "");
  EXPECT_THAT(refusal_of([&] { build_one(&kernels[2]); }), HasSubstr("even an empty module"));
}

TEST_F(Modules, PtxNeedsNoCompiler) {
  build(compiler(), true);
  EXPECT_EQ(runs(), 0U);
  EXPECT_THAT(failed(Failed), IsEmpty());
}

TEST_F(Modules, AKernelMissingFromItsModuleCostsOnlyItself) {
  const Recipe recipe{host_compiler(find_host_compiler()), ""};
  kernels = {{"present", "extern \"C\" void present_entry() {}\n", &recipe, {{"present", 0}}},
             {"absent", "", &recipe, {{"absent", 0}}}};
  Device device(host_binding(folder.path()), 0);
  ModuleBuilder builder(compile_context, &device, 2);
  builder.build(std::array{&kernels.front(), &kernels.back()}, [](auto, auto) {});
  EXPECT_THAT(failed(Failed), ElementsAre("absent"));
  EXPECT_NE(kernels[0].functions.at("present"), 0U);
}

}  // namespace
}  // namespace lockstep::cuda
