// Audits of small bindings against the build's own toolkit. Each test has the mistake and its right twin.

#include <gmock/gmock.h>

#include "abi/json.hpp"
#include "abi/libclang.hpp"
#include "abi/names.hpp"
#include "abi/sources.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace lockstep::abi {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using Lines = std::vector<std::string>;
using Weight = Remark::Weight;

AuditReport audit_of(const std::string& file, const std::string& text, Claim claim = {}) {
  claim.sources.push_back({file, text});
  if (claim.targets.empty()) claim.targets = {"linux-x86_64"};
  return audit_binding(claim, LOCKSTEP_CUDA_HEADERS);
}

Lines lines_of(const AuditReport& account, Weight weight = Weight::Complaint) {
  Lines lines;
  for (const Remark& one : account.findings.of(weight)) lines.push_back(one.subject + ": " + one.text);
  return lines;
}

// The complaints, of an audit that must have checked something.
Lines said(const std::string& file, const std::string& text, const Claim& claim = {}) {
  const AuditReport account = audit_of(file, text, claim);
  EXPECT_THAT(account.findings.checked(), testing::Not(IsEmpty())) << text;
  return lines_of(account);
}

Lines uncompared(const std::string& file, const std::string& text, const Claim& claim = {}) {
  const AuditReport account = audit_of(file, text, claim);
  EXPECT_THAT(lines_of(account), IsEmpty()) << text;
  return lines_of(account, Weight::Unchecked);
}

std::string refusal(const std::string& file, const std::string& text, const Claim& claim = {}) {
  try {
    audit_of(file, text, claim);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

Claim by(std::string_view lookup) { return {.lookup = parse_lookup(lookup)}; }

Lines targets_that_fail(const std::string& file, const std::string& text) {
  const auto complaints =
      audit_of(file, text, {.targets = target_names({"all"})}).findings.of(Weight::Complaint);
  return complaints.empty() ? Lines() : complaints[0].targets;
}

class NeedsLibclang : public testing::Test {
 protected:
  void SetUp() override {
    try {
      clang::library();
    } catch (const Error& error) {
      if (!std::string_view(error.what()).starts_with("found no libclang")) throw;
      GTEST_SKIP() << error.what();
    }
  }
};

using Conventions = NeedsLibclang;
using Arguments = NeedsLibclang;
using Symbols = NeedsLibclang;
using Structs = NeedsLibclang;
using Constants = NeedsLibclang;
using C = NeedsLibclang;
using Rust = NeedsLibclang;
using Manifests = NeedsLibclang;
using Toolkits = NeedsLibclang;

TEST_F(Conventions, MatterOnlyOn32BitWindows) {
  const Lines narrow{"windows-x86", "mingw-x86"};
  EXPECT_EQ(targets_that_fail("a.h", "typedef int (*cudaFree_t)(void*);"), narrow);
  EXPECT_EQ(targets_that_fail("a.rs", "extern \"C\" { fn cuInit(f: u32) -> i32; }"), narrow);
  EXPECT_EQ(
      targets_that_fail("a.rs", "extern \"system\" { fn nvrtcVersion(a: *mut i32, b: *mut i32) -> i32; }"),
      narrow);
  EXPECT_EQ(targets_that_fail("a.rs", "extern \"system\" { fn cuInit(f: u32) -> i32; }"), Lines());
  EXPECT_EQ(targets_that_fail("a.rs",
                              "extern \"system\" { fn cuLaunchHostFunc(s: usize, "
                              "f: Option<extern \"C\" fn(*mut u8)>, d: *mut u8) -> i32; }"),
            narrow);
}

TEST_F(Conventions, AMixThatTheCompilerRefusesIsAComplaint) {
  EXPECT_EQ(
      targets_that_fail("a.cpp", "#include <cuda_runtime_api.h>\ncudaError_t (*release)(void*) = cudaFree;"),
      Lines{"windows-x86"});
}

TEST_F(Arguments, AreCountedAndMeasuredOnEachTarget) {
  EXPECT_THAT(said("a.c", "int cuInit(void);"),
              ElementsAre("cuInit: number of arguments: 0, where CUDA has 1"));
  EXPECT_THAT(said("a.c", "int cuInit(float);"), ElementsAre(HasSubstr("a 32-bit float")));
  EXPECT_THAT(said("a.c", "int cuMemGetInfo_v2(int*, unsigned long*);"),
              ElementsAre(HasSubstr("what argument 1 points to")));
  EXPECT_THAT(said("a.c", "int cuMemGetInfo_v2(void*, long*); int cuCtxSetCurrent(long);"), IsEmpty());
  EXPECT_THAT(targets_that_fail("a.rs", "extern \"system\" { fn cuMemFree_v2(p: c_ulong) -> i32; }"),
              ElementsAre("windows-x86_64", "mingw-x86_64"));
}

TEST_F(Symbols, AnUnversionedOneIsAccusedOnlyIfThatIsWhatIsFound) {
  const std::string pointer = "int (*cuMemAlloc)(void**, unsigned long);";
  EXPECT_THAT(said("a.h", pointer, by("name")), ElementsAre(HasSubstr("use cuMemAlloc_v2")));
  EXPECT_THAT(said("a.h", pointer + "char* s = \"cuMemAlloc_v2\";", by("name")), IsEmpty());
  EXPECT_THAT(said("a.h", pointer, by("header")), IsEmpty());
  EXPECT_THAT(said("a.h", pointer, by("proc-address:12000")), IsEmpty());
  EXPECT_THAT(uncompared("a.h", pointer), ElementsAre(HasSubstr("--lookup")));
  EXPECT_THAT(said("a.c", "int cuCtxDestroy(void*);", by("header")),
              ElementsAre(HasSubstr("use cuCtxDestroy_v2")));
  EXPECT_THAT(said("a.c", "int destroy(void*) __asm__(\"cuCtxDestroy_v2\");"), IsEmpty());
}

TEST_F(Symbols, TheLoadersLiteralsAreFoundWhereverTheyAre) {
  const TemporaryFolder folder;
  write_file(folder.path() / "loader.h", "static void load(void) { find(\"cuMemFree_v2\"); }");
  EXPECT_THAT(said(folder.path() / "a.c", "#include \"loader.h\"\nint (*cuMemFree)(long);", by("name")),
              IsEmpty());

  const std::string rust = "struct Api { cuMemFree: extern fn(u64) -> i32 } const NAMES: [&str; 1] = ";
  EXPECT_THAT(said("a.rs", rust + R"(["cuMemFree_v2"];)", by("name")), IsEmpty());
  EXPECT_THAT(said("a.rs", rust + R"(["cuMemFree"];)", by("name")),
              ElementsAre(HasSubstr("use cuMemFree_v2")));
}

TEST_F(Symbols, APointerIsHeldToTheStringThatItIsAssignedFrom) {
  const auto with = [](const std::string& body) {
    return "int (*cuMemFree_v2)(long); void load(void* h) {\n" + body + "\n}";
  };
  for (const std::string form :
       {"cuMemFree_v2 = (T)dlsym(h, \"SYMBOL\");",
        "if (!(*(void**)(&api->cuMemFree_v2) =\n GetProcAddress(h, \"SYMBOL\"))) {}"}) {
    EXPECT_THAT(said("a.c", with(replace_all(form, "SYMBOL", "cuMemFree_v2"))), IsEmpty()) << form;
    EXPECT_THAT(said("a.c", with(replace_all(form, "SYMBOL", "cuMemFree"))),
                ElementsAre(HasSubstr("use cuMemFree_v2")));
  }
  EXPECT_THAT(said("a.c",
                   "#include <cuda.h>\nstruct { __typeof__(&cuMemFree) cuMemFree; } api;\n"
                   "void load(void* h) { api.cuMemFree = dlsym(h, \"cuMemFree\"); }"),
              ElementsAre(HasSubstr("use cuMemFree_v2")));
  for (const char* innocent :
       {"// cuMemFree_v2 = dlsym(h, \"cuMemFree\");", "/*\ncuMemFree_v2 = dlsym(h, \"cuMemFree\"); */",
        "cuMemFree_v2 = dlsym(h, \"cuMemFree\" SUFFIX);", "cuMemFree_v2 = newest(h, \"cuMemFree\");"})
    EXPECT_THAT(said("a.c", with(innocent), by("name")), IsEmpty()) << innocent;
  EXPECT_THAT(uncompared("a.c", with("release = dlsym(h, \"cuMemFree\");")),
              Contains(StartsWith("release (cuMemFree)")));
}

TEST_F(Symbols, NeitherAMessageNorANameThatGetsASuffixIsOne) {
  EXPECT_THAT(said("a.h", "typedef int tcuMemFree(long); char* s = \"cuMemFree failed\";", by("name")),
              IsEmpty());
  for (const std::string symbol : {"#name \"_v2\"", "QUOTE(name ## _v2)"}) {
    EXPECT_THAT(
        uncompared("a.h", "int (*cuMemFree)(long);\n#define LOAD(name) find(" + symbol + ")", by("name")),
        ElementsAre(HasSubstr("adds suffixes")));
  }
}

TEST_F(Symbols, ATypesNameAloneAccusesNobody) {
  const std::string type = "typedef int tcuMemFree(long);";
  EXPECT_THAT(uncompared("a.h", type, by("name")), ElementsAre(HasSubstr("it is a type")));
  EXPECT_THAT(said("a.h", type + "char* s = \"cuMemFree\";", by("name")),
              ElementsAre(HasSubstr("use cuMemFree_v2")));
}

TEST_F(Symbols, AnOlderOneIsRightWithItsOwnArguments) {
  EXPECT_THAT(said("a.c", "int cuCtxCreate_v2(void**, int, int); int cuDevicePrimaryCtxRelease(int);"),
              IsEmpty());
  EXPECT_THAT(said("a.c", "int cuCtxCreate_v2(void**, void*, int, int);"),
              ElementsAre(HasSubstr("declared as cuCtxCreate_v4, but its symbol is cuCtxCreate_v2")));
  EXPECT_THAT(said("a.c", "int cudaFree_v7(void*);"), ElementsAre(HasSubstr("has no symbol cudaFree_v7")));
  EXPECT_THAT(uncompared("a.c", "int cuInit_v7(int);"), ElementsAre(HasSubstr("no such name")));
}

TEST_F(Symbols, TheVersionGivenToGetProcAddressChoosesTheFunction) {
  const std::string three = "struct api { int (*cuCtxCreate)(void**, int, int); };";
  EXPECT_THAT(said("a.h", three, by("proc-address:11030")), IsEmpty());
  EXPECT_THAT(said("a.h", three, by("proc-address:11040")),
              ElementsAre(HasSubstr("gives PFN_cuCtxCreate_v11040")));
  EXPECT_THAT(said("a.h", "int (*cuCtxGetId)(void*, long*);", by("proc-address:11080")),
              ElementsAre(HasSubstr("null pointer")));
  EXPECT_THAT(uncompared("a.h", three, by("proc-address:99000")),
              Contains(HasSubstr("older than version 99000")));
}

TEST_F(Structs, AreHeldToTheOneThatTheyArePassedAs) {
  const auto with = [](const std::string& fields) {
    return "struct mine {" + fields + "}; int cuArrayCreate_v2(void**, struct mine*);";
  };
  EXPECT_THAT(said("a.c", with("long width, height; int format, num_channels;")), IsEmpty());
  EXPECT_THAT(said("a.c", with("long height, width; int format, num_channels;")),
              ElementsAre("mine: offset of height: 0, where CUDA has 8",
                          "mine: offset of width: 8, where CUDA has 0"));
  EXPECT_THAT(said("a.c", with("long width, height;")), ElementsAre(HasSubstr("size: 16 bytes")));
  EXPECT_THAT(said("a.c", with("int w, spare; long height; int format, num_channels;")),
              Contains(HasSubstr("at offset 0: w")));
  EXPECT_THAT(uncompared("a.c", with("long w, height; int format, num_channels;")),
              ElementsAre(StartsWith("mine (w)")));
  EXPECT_THAT(said("a.c", "typedef struct { long opaque[16]; } CUtensorMap;"),
              ElementsAre(HasSubstr("alignment: 8 bytes")));
}

TEST_F(Constants, AreComparedButForCounts) {
  EXPECT_THAT(said("a.h", "#define CU_TRSF_SRGB (ONE << 4)\n#define ONE 01u\nenum { CU_LIMIT_MAX = 1 };"),
              IsEmpty());
  EXPECT_THAT(said("a.hpp", "namespace n { constexpr int CUDA_ERROR_NOT_READY = 601; }"),
              ElementsAre("CUDA_ERROR_NOT_READY: value: 601, where CUDA has 600"));
  const std::string renumbered = "#define CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR ";
  EXPECT_THAT(said("a.h", renumbered + "94"), IsEmpty());
  EXPECT_THAT(said("a.h", renumbered + "95"), ElementsAre(HasSubstr("where CUDA has 123")));
}

TEST_F(C, WhatDoesNotCompileIsRefusedAndTheToolkitsOwnIsNotTheBindings) {
  EXPECT_THAT(refusal("a.h", "#include <absent.h>\nint cuInit(int);"),
              HasSubstr("'absent.h' file not found"));
  EXPECT_THAT(refusal("a.cpp", "#include <vector>", {.targets = {"windows-x86"}}),
              HasSubstr("--target linux-x86_64"));
  EXPECT_THAT(
      said("a.cu", "#include <cuda_runtime.h>\nextern \"C\" int cuInit(int);", {.targets = usual_targets()}),
      IsEmpty());
  EXPECT_THAT(refusal("a.c", "\nint cuInit(UINT flags);"), StartsWith("a.c:2:"));
  EXPECT_THAT(audit_of("a.c", "#include <cuda.h>").findings.checked(), IsEmpty());
  EXPECT_THAT(said("a.h", "extern \"C\" int cuInit(T);", {.defines = {"T=long"}}),
              ElementsAre(HasSubstr("64-bit")));
  EXPECT_THAT(uncompared("a.cpp", "int cuInit(long);"), ElementsAre(HasSubstr("C++ linkage")));
  EXPECT_THAT(uncompared("a.c", "int cuInit();"), ElementsAre(HasSubstr("no prototype")));
}

TEST_F(Rust, ReadsEachOfBindgensEnums) {
  for (const std::string form :
       {"#[repr(u32)] enum E { A = 599, CUDA_ERROR_NOT_READY = N }",
        "#[repr(C)] enum E { A = N - 1, CUDA_ERROR_NOT_READY }", "pub const E_CUDA_ERROR_NOT_READY: E = N;",
        "impl E { pub const CUDA_ERROR_NOT_READY: E = E(N); }",
        "pub mod E { pub type Type = u32; pub const CUDA_ERROR_NOT_READY: Type = N; }"}) {
    EXPECT_THAT(said("a.rs", form + "const N: u32 = 6_00u32;"), IsEmpty()) << form;
    EXPECT_THAT(said("a.rs", form + "const N: u32 = 0x259;"), ElementsAre(HasSubstr("value: 601"))) << form;
  }
}

TEST_F(Rust, LaysOutUnionsAndHeedsRepr) {
  const std::string text = R"(
      #[repr(C)] union Inner { value: u32, value64: ManuallyDrop<u64> }
      REPR struct CUstreamMemOpWaitValueParams_st {
        operation: u32, address: u64, __bindgen_anon_1: Inner, flags: u32, alias: u64 })";
  EXPECT_THAT(said("a.rs", replace_all(text, "REPR", "#[cfg_attr(unix, repr(C))]")), IsEmpty());
  EXPECT_THAT(said("a.rs", replace_all(text, "REPR", "#[repr(C, packed(4))]")),
              Contains(HasSubstr("offset of value64: 12, where CUDA has 16")));
  EXPECT_THAT(uncompared("a.rs", replace_all(text, "REPR", "")), Contains(HasSubstr("no repr(C)")));
}

TEST_F(Rust, FeaturesChooseVariants) {
  const std::string text = R"(#[cfg(feature = "wide")] type CUdevice = i64;
                              #[cfg(not(any(feature = "wide", windows)))] type CUdevice = i32;
                              #[cfg(feature = "wide")] extern "C" { fn cuInit(f: u32) -> i32; })";
  EXPECT_THAT(uncompared("a.rs", text), ElementsAre("the extern block at a.rs:3: a cfg leaves it out"));
  EXPECT_THAT(said("a.rs", text, {.features = {"wide"}}),
              ElementsAre(StartsWith("CUdevice: type: a 64-bit")));
  EXPECT_THAT(refusal("a.rs", text, {.features = {"wid"}}), HasSubstr("the nearest is 'wide'"));
}

TEST_F(Rust, ALoaderIsHeldToTheSymbolThatItGets) {
  const std::string text =
      R"(pub struct Lib { pub cuMemFree: Result<unsafe extern "C" fn(p: u64) -> i32, Error> }
      impl Lib { fn new() { let c = '}'; let cuMemFree = library.get(b"SYMBOL\0").map(|s| *s); } })";
  EXPECT_THAT(said("a.rs", replace_all(text, "SYMBOL", "cuMemFree_v2")), IsEmpty());
  EXPECT_THAT(said("a.rs", replace_all(text, "SYMBOL", "cuMemFree")),
              ElementsAre(HasSubstr("use cuMemFree_v2")));
}

TEST_F(Rust, WhatCannotBeResolvedIsNotPassed) {
  EXPECT_THAT(uncompared("a.rs", "extern { fn cuInit(f: other::Flags) -> i32; } include!(\"b.rs\");"),
              ElementsAre(StartsWith("cuInit (argument 1)"), "include!: macros are not expanded"));
  EXPECT_THAT(uncompared("a.rs", "extern { fn cuStreamQuery(s: Option<*mut u8>) -> i32; }"),
              ElementsAre(HasSubstr("Option of a raw pointer")));
  EXPECT_THAT(uncompared("a.rs", "type CUdevice = B; type B = CUdevice;"),
              Contains(HasSubstr("holds itself")));
  EXPECT_THAT(uncompared("a.rs", "pub unsafe fn cuInit() { extern { fn cuInit(); } }"),
              ElementsAre("cuInit: what a function's body declares is not read"));
  std::string chain = "#[repr(C)] struct S0(i32); type CUdevice = S99;";
  for (int n = 1; n < 100; ++n) chain += fmt::format("#[repr(C)] struct S{}(S{});", n, n - 1);
  EXPECT_THAT(uncompared("a.rs", chain), Contains("CUdevice: its types nest too deeply"));
}

TEST_F(Manifests, TheHeadersOwnPassesWholeAndOnlyOnItsTarget) {
  const Target& target = target_named("windows-x86");
  const std::string text = manifest_of(library_headers(LOCKSTEP_CUDA_HEADERS, target), target);
  const AuditReport account = audit_binding({.sources = {{"a.json", text}}}, LOCKSTEP_CUDA_HEADERS);
  EXPECT_EQ(account.targets, Lines{"windows-x86"});
  EXPECT_THAT(lines_of(account), IsEmpty());
  EXPECT_THAT(lines_of(account, Weight::Unchecked), IsEmpty());
  EXPECT_GT(account.findings.checked().at("functions").size(), 900);
  EXPECT_THAT(refusal("a.json", text), HasSubstr("claims none of the targets"));
}

TEST_F(Toolkits, EachKindOfChangeIsShown) {
  const TemporaryFolder folder;
  write_file(folder.path() / "old/cuda.h", R"(#define CUDA_VERSION 12090
      int cuGone(void); int cuMake(int); struct S { int lost, kept; }; enum { CU_A = 1 };)");
  write_file(folder.path() / "new/cuda.h", R"(#define CUDA_VERSION 12090
      int cuMake(int); int cuMake_v2(int, int); struct S { int kept, fresh; }; enum { CU_A = 2 };
      #define cuMake cuMake_v2)");
  EXPECT_THAT(lines_of(compare_toolkits(folder.path() / "old", folder.path() / "new", {"linux-x86_64"}),
                       Weight::Change),
              ElementsAre("cuGone: removed driver symbols", "cuMake_v2: added driver symbols",
                          "cuMake: the name meant cuMake, and now means cuMake_v2",
                          "cuMake: number of arguments: 1, now 2", "S: lost lost", "S: gained fresh",
                          "S: offset of kept: 4, now 0", "CU_A: value: 1, now 2"));
}

}  // namespace
}  // namespace lockstep::abi
