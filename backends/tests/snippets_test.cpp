// The snippets of the prelude and of support.cuh, from which stand-alone programs are put together.
#include "backends/cuda/standalone/snippets.hpp"

#include <regex>
#include <set>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "backends/backend.hpp"
#include "backends/cuda/compile/compiler.hpp"
#include "backends/cuda/faults/faults.hpp"
#include "backends/cuda/source/prelude.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr std::string_view kExample = R"(#define LS_PRESENT
// @snippet far
#ifndef LS_PRESENT
int far(int);
#else
// Why.
int far(int a) { return a; }
#endif

// A heading.

// @snippet unused
int unused() { return 0; }
// @snippet near_* needs far built_in
#if __CUDA_ARCH__ >= 700
int near_x(int a) { return far(a); }
#endif
)";

TEST(Snippets, AreKeptIfTheyAreUsedOrNeeded) {
  EXPECT_EQ(needed_part(kExample, R"(near_x("unused \" unused"); // unused)", true),
            "// Why.\nint far(int a) { return a; }\n\n"
            "#if __CUDA_ARCH__ >= 700\nint near_x(int a) { return far(a); }\n#endif\n");
}

TEST(Snippets, KeepWhatAFaultAppendsAndWhatThatUses) {
  const Fault fault{.helpers = "template <class T> T faulty(T a) { return ls_gcd(a, a); }"};
  const std::string part = needed_part(fault.planted_in_prelude(prelude(false)), "", true);
  EXPECT_THAT(part,
              testing::AllOf(HasSubstr(fault.helpers), HasSubstr("T ls_gcd("), Not(HasSubstr("ls_pow"))));
}

// The first group of each match.
std::set<std::string> all_of(const std::string& text, const std::regex& pattern) {
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern, 1), std::sregex_token_iterator()};
}

// A word that selects each snippet.
std::set<std::string> selectors_in(const std::string& helpers) {
  return all_of(replace_all(helpers, "*", "n"), std::regex(R"(// @snippet (\w+))"));
}

// One file for one run of a compiler: what is always kept, and then each snippet with only its needs. A
// namespace and #undef hide each from the next.
std::string each_alone(const std::string& helpers, bool is_device_code) {
  const std::regex definition(R"(#define (\w+))");
  const std::string optional = replace_all(helpers, "// @always", "// @snippet unwanted");
  std::string source = needed_part(helpers, "", is_device_code);
  for (const std::string& name : selectors_in(helpers)) {
    const std::string part = needed_part(optional, name, is_device_code);
    source += fmt::format("namespace only_{} {{\n{}}}\n", name, part);
    for (const std::string& macro : all_of(part, definition)) source += "#undef " + macro + '\n';
  }
  return source;
}

// A compiler looks up a template's calls only when the template is used, so those are checked by name.
std::set<std::string> with_undeclared_calls(const std::string& helpers, bool is_device_code) {
  const std::regex call(R"(\b(\w+)(##f)?[(<])");
  std::set<std::string> names;
  for (const std::string& name : selectors_in(helpers)) {
    const std::string part = needed_part(helpers, name, is_device_code);
    std::string user = name;
    for (const std::string& called : all_of(part, call)) user += ' ' + called;
    if (needed_part(helpers, user, is_device_code) != part) names.insert(name);
  }
  return names;
}

class EachSnippet : public testing::Test {
 protected:
  // The compiler's log, if it fails.
  [[nodiscard]] std::string errors_of(const Compiler& compiler, const std::string& source) const {
    try {
      compile(compiler, source, {DiskCache({}), folder.path(), Seconds(120)});
      return "";
    } catch (const NoResult& failure) {
      return failure.what();
    }
  }

  static std::string whole_prelude(bool for_host, bool narrow) {
    const std::string common = prelude(for_host, narrow);
    return prelude(for_host, narrow, Helpers::Folds) +
           prelude(for_host, narrow, Helpers::Atomics).substr(common.rfind("// @always"));
  }

  TemporaryFolder folder;
  Compiler host = host_compiler(find_host_compiler());
};

TEST_F(EachSnippet, CompilesForTheHostWithOnlyItsNeeds) {
  const std::string helpers = whole_prelude(true, false);
  EXPECT_EQ(errors_of(host, each_alone(helpers, false)), "");
  EXPECT_THAT(with_undeclared_calls(helpers, false), IsEmpty());
}

TEST_F(EachSnippet, CompilesForACardWithOnlyItsNeeds) {
  const std::string helpers = whole_prelude(false, true);
  Compiler nvrtc = nvrtc_compiler(choose("NVRTC", find_nvrtc({}, ""), {}, 80, CodeKind::Ptx));
  nvrtc = with_headers(with_headers(nvrtc, LOCKSTEP_CUDA_HEADERS), LOCKSTEP_CUDA_HEADERS "/cccl");
  EXPECT_EQ(errors_of(nvrtc, each_alone(helpers, true)), "");
  EXPECT_THAT(with_undeclared_calls(helpers, true), IsEmpty());
}

TEST_F(EachSnippet, CompilesInAProgramsHostCodeWithOnlyItsNeeds) {
  const std::string support = read_file(LOCKSTEP_SOURCE_DIR "/backends/cuda/standalone/support.cuh");
  const std::string constants =
      "const char kHelpers[] = \"\", kKernel[] = \"\", *const kEmptyFiles[] = {\"\"};\n"
      "const int kOnError = 1, kSeconds = 1;\n";
  for (const char* switches :
       {"#define LS_HOST\n#define LS_BARRIER\n#define LS_EMPTY_FILES\n", "#define LS_NVRTC\n"}) {
    const std::string source = constants + each_alone(std::string(switches).append(support), false);
    EXPECT_EQ(errors_of(with_headers(host, LOCKSTEP_CUDA_HEADERS), source), "") << switches;
  }
}

TEST_F(EachSnippet, IsFoundOutIfItOmitsANeed) {
  EXPECT_THAT(errors_of(host, each_alone(replace_all(prelude(true), "ls_gcd needs Ls", "ls_gcd"), false)),
              HasSubstr("Ls"));
  EXPECT_THAT(with_undeclared_calls(replace_all(prelude(false), "ls_bits ls_mul_hi", "ls_bits"), true),
              testing::ElementsAre("ls_mul_sat"));
}

// Nothing scans the text that such a fault puts into a snippet.
TEST_F(EachSnippet, StillHasItsNeedsWithAFaultInIt) {
  std::string helpers = whole_prelude(true, false);
  for (const Fault& fault : faults()) {
    if (fault.is_in_prelude) helpers = fault.planted_in_prelude(helpers);
  }
  EXPECT_EQ(errors_of(host, each_alone(helpers, false)), "");
  EXPECT_THAT(with_undeclared_calls(helpers, false), IsEmpty());
}

}  // namespace
}  // namespace lockstep::cuda
